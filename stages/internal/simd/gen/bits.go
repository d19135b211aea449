package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

func (x isa) bitwise() {
	x.kernel("xor", "(dst, a, b []Lanes)", func() {
		dst, left, right := base("dst"), base("a"), base("b")
		loop(byteLength("dst", 6), x.bytes, func(i reg.Register) {
			v := x.load(at(left, i))
			VXORPS(at(right, i), v, v)
			x.move(v, at(dst, i))
		})
	})
	x.kernel("gather", "(dst, data []Lanes, at []int32)", func() {
		dst, data, index := base("dst"), base("data"), base("at")
		loop(byteLength("dst", 2), 4, func(i reg.Register) {
			from := at(data, lanesOffset(at(index, i)))
			x.eachPart(func(offset int) { x.move(x.load(from.Offset(offset)), Mem{Base: dst, Disp: offset}) })
			ADDQ(I8(lanesBytes), dst)
		})
	})
	x.kernel("mask", "(dst []Lanes, keep, flip Lanes)", func() {
		dst, end, masks := base("dst"), byteLength("dst", 6), GP64()
		LEAQ(NewParamAddr("keep", 24), masks) // flip follows it
		x.eachPart(func(offset int) {
			keep, flip := x.load(Mem{Base: masks, Disp: offset}), x.load(Mem{Base: masks, Disp: lanesBytes + offset})
			loop(end, lanesBytes, func(i reg.Register) {
				x.move(x.logic(a&b^c, at(dst, i).Offset(offset), keep, flip), at(dst, i).Offset(offset))
			})
		})
	})
}

func (x isa) push() {
	x.kernel("push", "(to, from, frozen []Lanes) bool", func() {
		to, from, frozen, changed := base("to"), base("from"), base("frozen"), x.zero()
		loop(byteLength("to", 6), x.bytes, func(i reg.Register) {
			old := x.load(at(to, i))
			v := x.logic(a&c|b, at(from, i), old, at(frozen, i))
			x.move(v, at(to, i))
			x.update(a|(b^c), changed, v, old)
		})
		result := GP8()
		x.test(changed)
		SETNE(result)
		Store(result, ReturnIndex(0))
	})
}

func (x isa) transposeLanes() {
	x.kernel("transposeLanes", "(block *[64]Lanes)", func() {
		block := pointer("block")
		for step, mask := 32, uint64(0xffffffff); step > 0; step, mask = step/2, mask^mask<<(step/2) {
			bits, low, keep := GP64(), XMM(), x.vector()
			MOVQ(U64(mask), bits)
			VMOVQ(bits, low)
			VPBROADCASTQ(low, keep)
			loop(I32(64*lanesBytes), 2*step*lanesBytes, func(i reg.Register) {
				first := GP64()
				LEAQ(at(block, i), first)
				loop(I32(step*lanesBytes), x.bytes, func(j reg.Register) {
					upper, lower := at(first, j), at(first, j).Offset(step*lanesBytes)
					u, l, t := x.load(upper), x.load(lower), x.vector()
					VPSRLQ(U8(step), u, t)
					x.update((a^b)&c, t, l, keep)
					VXORPS(t, l, l)
					VPSLLQ(U8(step), t, t)
					VXORPS(t, u, u)
					x.move(u, upper)
					x.move(l, lower)
				})
			})
		}
	})
}

// tally adds eight Lanes at a time by carry-save adders, and the rest one by one. Only the eights
// ripple into memory.
func (x isa) tally() {
	x.kernel("tally", "(counter, data []Lanes, at []int32)", func() {
		counter, data, above := base("counter"), base("data"), byteLength("counter", 6)
		SUBQ(I32(3*lanesBytes), above)
		x.eachPart(func(offset int) {
			index, left, sums := base("at"), Load(Param("at").Len(), GP64()), []vector{x.zero(), x.zero(), x.zero()}
			eachHighDigit := func(body func(digit Mem)) {
				loop(above, lanesBytes, func(k reg.Register) { body(at(counter, k).Offset(3*lanesBytes + offset)) })
			}
			halfAdd := func(digit Op, carry vector) {
				sum := x.vector()
				VXORPS(digit, carry, sum)
				VANDNPS(carry, sum, carry)
				x.move(sum, digit)
			}
			var add func(level, first int) vector
			add = func(level, first int) vector {
				if level == 0 {
					return x.load(at(data, lanesOffset(Mem{Base: index, Disp: 4 * first})).Offset(offset))
				}
				one, other := add(level-1, first), add(level-1, first+1<<(level-1))
				x.update(parity, sums[level-1], one, other)
				x.update(a&b|(a^b)&^c, one, other, sums[level-1])
				return one
			}
			eachHighDigit(func(digit Mem) { x.move(sums[0], digit) })
			for _, level := range []int{3, 1, 0} {
				top, done := newLabel(), newLabel()
				Label(top)
				CMPQ(left, I8(1<<level))
				JLT(LabelRef(done))
				carry := add(level, 0)
				for _, sum := range sums[level:] {
					halfAdd(sum, carry)
				}
				eachHighDigit(func(digit Mem) { halfAdd(digit, carry) })
				ADDQ(I8(4<<level), index)
				SUBQ(I8(1<<level), left)
				JMP(LabelRef(top))
				Label(done)
			}
			for k, sum := range sums {
				x.move(sum, Mem{Base: counter, Disp: k*lanesBytes + offset})
			}
		})
	})
}

func (x isa) expand() {
	x.kernel("expand", "(dst *Floats, data []Lanes, at []int32, weights []float32, offset float32)", func() {
		dst, data, index, weights := pointer("dst"), base("data"), base("at"), base("weights")
		end, offset, perVector, vectors := byteLength("at", 2), x.floatParam("offset"), x.bytes/4, max(x.bytes/4, 8)
		var bit []vector
		if !x.wide() {
			bits := GLOBL("laneBits", RODATA|NOPTR)
			for k := range 8 {
				DATA(4*k, U32(1<<k))
			}
			for at := 0; at < 32; at += x.bytes {
				bit = append(bit, x.load(bits.Offset(at)))
			}
		}
		loop(I32(lanesBytes), vectors*perVector/8, func(reg.Register) {
			sums := make([]vector, vectors)
			for k := range sums {
				sums[k] = x.load(offset)
			}
			loop(end, 4, func(i reg.Register) {
				weight, lanes := x.broadcast(at(weights, i)), at(data, lanesOffset(at(index, i)))
				for k, sum := range sums {
					if x.wide() {
						set := K()
						KMOVW(lanes.Offset(2*k), set)
						VADDPS(weight, sum, set, sum)
						continue
					}
					set := x.vector()
					VPBROADCASTB(lanes.Offset(k/len(bit)), set)
					VPAND(bit[k%len(bit)], set, set)
					VPCMPEQD(bit[k%len(bit)], set, set)
					VPAND(weight, set, set)
					VADDPS(set, sum, sum)
				}
			})
			for k, sum := range sums {
				x.move(sum, Mem{Base: dst, Disp: k * x.bytes})
			}
			ADDQ(I32(vectors*x.bytes), dst)
			ADDQ(I8(vectors*perVector/8), data)
		})
	})
}

func (x isa) lookup() {
	x.kernel("lookup", "(dst, index *Floats, table []float32)", func() {
		dst, index, table := pointer("dst"), pointer("index"), base("table")
		last := Load(Param("table").Len(), GP64())
		DECQ(last)
		limit := x.repeat(last)
		loop(I32(512*4), x.bytes, func(i reg.Register) {
			entry, v := x.vector(), x.zero()
			VCVTTPS2DQ(at(index, i), entry)
			VPMINUD(limit, entry, entry)
			from := Mem{Base: table, Index: entry, Scale: 4}
			if x.wide() {
				all := K()
				KXNORW(reg.K0, reg.K0, all)
				VGATHERDPS(from, all, v)
			} else {
				VGATHERDPS(x.load(constant(0xffffffff)), from, v)
			}
			x.move(v, at(dst, i))
		})
	})
}
