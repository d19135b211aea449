package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// Offsets in simd.EdgeRun.
const (
	runFrom = 4 * iota
	runTo
	runBond
	runStride
	runCount
	runRow
	runBytes
)

func (x isa) visitRow() {
	x.kernel("visitRow", "(inside, frozen []Lanes, first, last int, runs []EdgeRun, isStale []uint8)", func() {
		inside, frozen := base("inside"), base("frozen")
		x.spreadRow(inside, frozen)
		run, remaining, done := base("runs"), Load(Param("runs").Len(), GP64()), newLabel()
		CMPQ(remaining, I8(0))
		JEQ(LabelRef(done))
		loop(remaining, 1, func(reg.Register) {
			x.pushRun(inside, frozen, run)
			ADDQ(I8(runBytes), run)
		})
		Label(done)
	})
}

// spreadRow passes up and down the row, with a carry for each part, until nothing crosses the bond that closes it.
func (x isa) spreadRow(inside, frozen reg.Register) {
	first, last, node, again, done := pointer("first"), pointer("last"), GP64(), newLabel(), newLabel()
	SHLQ(U8(6), first)
	SHLQ(U8(6), last)
	CMPQ(first, last)
	JEQ(LabelRef(done))
	Label(again)
	MOVQ(first, node)
	var carries []vector
	x.eachPart(func(offset int) { carries = append(carries, x.load(at(inside, first).Offset(offset))) })
	advance := func(bondOffset, step int) {
		for k, carry := range carries {
			target := at(inside, node).Offset(k*x.bytes + step)
			x.update(a&b|c, carry, at(frozen, node).Offset(k*x.bytes+bondOffset), target)
			x.move(carry, target)
		}
		ADDQ(I8(step), node)
	}
	loopUntil(node, last, func() { advance(0, lanesBytes) })
	loopUntil(first, node, func() { advance(-lanesBytes, -lanesBytes) })

	crossings := x.zero()
	for k, carry := range carries {
		end := x.load(at(inside, last).Offset(k * x.bytes))
		crossing := x.logic((a^b)&c, carry, end, at(frozen, last).Offset(k*x.bytes))
		x.move(apply(VORPS, carry, crossing), at(inside, first).Offset(k*x.bytes))
		x.move(apply(VORPS, end, crossing), at(inside, last).Offset(k*x.bytes))
		VORPS(crossing, crossings, crossings)
	}
	x.test(crossings)
	JNE(LabelRef(again))
	Label(done)
}

func (x isa) pushRun(inside, frozen, run reg.Register) {
	getAddress := func(array reg.Register, field int) reg.Register {
		address := lanesOffset(Mem{Base: run, Disp: field})
		ADDQ(array, address)
		return address
	}
	from, to, bond := getAddress(inside, runFrom), getAddress(inside, runTo), getAddress(frozen, runBond)
	stride, end := lanesOffset(Mem{Base: run, Disp: runStride}), getAddress(bond, runCount)
	changes := []vector{x.zero(), x.zero()}
	loopUntil(bond, end, func() {
		x.eachPart(func(offset int) {
			old, reached := x.load(Mem{Base: to, Disp: offset}), x.load(Mem{Base: from, Disp: offset})
			x.update(a&c&^b, reached, old, Mem{Base: bond, Disp: offset})
			x.move(apply(VORPS, old, reached), Mem{Base: to, Disp: offset})
			apply(VORPS, changes[offset/x.bytes%2], reached)
		})
		ADDQ(stride, from)
		ADDQ(stride, to)
		ADDQ(I8(lanesBytes), bond)
	})
	row, isStale, hasChanged := GP64(), GP64(), GP64()
	MOVL(Mem{Base: run, Disp: runRow}, row.As32())
	ADDQ(base("isStale"), row)
	MOVBQZX(Mem{Base: row}, isStale)
	XORQ(hasChanged, hasChanged)
	x.test(apply(VORPS, changes[0], changes[1]))
	SETNE(hasChanged.As8())
	ORQ(hasChanged, isStale)
	MOVB(isStale.As8(), Mem{Base: row})
}
