package main

import (
	"sync"

	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
)

// truth is a function of three bits, as VPTERNLOG takes it. Write one as an expression in
// a, b and c.
type truth uint8

const (
	a        truth = 0xf0
	b        truth = 0xcc
	c        truth = 0xaa
	parity         = a ^ b ^ c
	majority       = a&b | a&c | b&c
	choose         = b&c | ^b&a // c where b is set, a elsewhere
)

// update replaces va by f(va, vb, vc).
func (x isa) update(f truth, va vector, vb, vc Op) {
	if x.wide() || x.neon() && f == choose {
		VPTERNLOGQ(U8(f), vc, x.inRegister(vb), va)
		return
	}
	x.evaluate(f, map[truth]Op{a: va, b: vb, c: vc, 0xff: constant(0xffffffff)}, va)
}

// logic returns f(va, vb, vc) in a new register.
func (x isa) logic(f truth, va, vb, vc Op) vector {
	v := x.load(va)
	x.update(f, v, vb, vc)
	return v
}

// combine returns left op right in a new register.
func (x isa) combine(op func(...Op), left vector, right Op) vector {
	v := x.vector()
	op(right, left, v)
	return v
}

type gate struct {
	emit        func(...Op)
	left, right truth
	cost        int
}

// circuits finds a short formula of two-input gates for every function, for AVX2 and NEON.
var circuits = sync.OnceValue(func() map[truth]gate {
	best := map[truth]gate{a: {}, b: {}, c: {}, 0xff: {}}
	for cost := 1; len(best) < 256; cost++ {
		for i := range 1 << 16 {
			l, r := truth(i>>8), truth(i&0xff)
			left, okLeft := best[l]
			right, okRight := best[r]
			if !okLeft || !okRight || left.cost+right.cost+1 != cost {
				continue
			}
			for k, f := range []truth{l & r, l | r, l ^ r, ^l & r} {
				if _, ok := best[f]; !ok {
					best[f] = gate{[]func(...Op){VANDPS, VORPS, VXORPS, VANDNPS}[k], l, r, cost}
				}
			}
		}
	}
	return best
})

func (x isa) evaluate(f truth, inputs map[truth]Op, into vector) Op {
	if input, ok := inputs[f]; ok {
		return input
	}
	g := circuits()[f]
	left, right := x.evaluate(g.left, inputs, x.vector()), x.evaluate(g.right, inputs, x.vector())
	g.emit(right, x.inRegister(left), into)
	return into
}

// add3 adds three bits in every lane.
func (x isa) add3(va, vb vector, vc Op) (low, high vector) {
	if x.wide() {
		return x.logic(parity, va, vb, vc), x.logic(majority, va, vb, vc)
	}
	differ, high := x.combine(VXORPS, va, vb), x.combine(VANDPS, va, vb)
	return x.combine(VXORPS, differ, vc), apply(VORPS, high, x.combine(VANDPS, differ, vc))
}
