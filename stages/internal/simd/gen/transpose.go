package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// turn stores four columns of eight rows as four rows, and moves dst past them. rows gives row r and row r + 4.
// Loading half vectors leaves two rounds of shuffles, so wider vectors than AVX2's would gain little.
func turn(dst, stride reg.Register, rows func(r int) (upper, lower Mem)) {
	var in, mixed [4]vector
	for r := range in {
		upper, lower := rows(r)
		in[r], mixed[r] = YMM(), YMM()
		VMOVUPS(upper, in[r].AsX())
		VINSERTF128(U8(1), lower, in[r], in[r])
	}
	VUNPCKLPS(in[1], in[0], mixed[0])
	VUNPCKLPS(in[3], in[2], mixed[1])
	VUNPCKHPS(in[1], in[0], mixed[2])
	VUNPCKHPS(in[3], in[2], mixed[3])
	for r := range 4 {
		out := YMM()
		VSHUFPS([]U8{0x44, 0xee}[r%2], mixed[r/2*2+1], mixed[r/2*2], out)
		VMOVUPS(out, Mem{Base: dst})
		ADDQ(stride, dst)
	}
}

// inBytes loads a count of float32 numbers.
func inBytes(name string) reg.Register {
	n := pointer(name)
	SHLQ(U8(2), n)
	return n
}

func (x isa) transposeStrip() {
	x.kernel("transposeStrip", "(dst []float32, dstStride int, src []float32, srcStride, cols int)", func() {
		dst, src, dstStride, srcStride := base("dst"), base("src"), inBytes("dstStride"), inBytes("srcStride")
		loop(pointer("cols"), 4, func(col reg.Register) {
			upper := GP64()
			LEAQ(Mem{Base: src, Index: col, Scale: 4}, upper)
			turn(dst, dstStride, func(r int) (Mem, Mem) {
				if r > 0 {
					ADDQ(srcStride, upper)
				}
				return Mem{Base: upper}, Mem{Base: upper, Index: srcStride, Scale: 4}
			})
		})
	})
}

func (x isa) lookupRows() {
	x.kernel("lookupRows", "(dst []float32, index *Floats, table []float32, dstStride, stride, last, cols int)", func() {
		dstStride, places := inBytes("dstStride"), scratch(1)
		stride, last := x.repeat(pointer("stride")), x.repeat(pointer("last"))
		loop(I32(512*4), x.bytes, func(lane reg.Register) {
			entries := x.vector()
			VCVTTPS2DQ(at(pointer("index"), lane), entries)
			VPMULLD(stride, apply(VPMINUD, entries, last), entries)
			x.move(entries, Mem{Base: places})
			var rows [8]reg.Register
			for r := range rows {
				row := GP64()
				MOVL(Mem{Base: places, Disp: 4 * r}, row.As32())
				rows[r] = row
			}
			dst, table, left, next := base("dst"), base("table"), pointer("cols"), newLabel()
			ADDQ(lane, dst)
			Label(next)
			turn(dst, dstStride, func(r int) (Mem, Mem) {
				return Mem{Base: table, Index: rows[r], Scale: 4}, Mem{Base: table, Index: rows[r+4], Scale: 4}
			})
			ADDQ(I8(16), table)
			SUBQ(I8(4), left)
			JGT(LabelRef(next))
		})
	})
}
