package main

import (
	"math"
	"sync"

	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// element is one vector of each of a kernel's slices.
type element struct {
	get func(slice int) vector
	set func(slice int, v vector)
	// inside zeroes what lies past the slices' end.
	inside func(v vector) vector
	// part numbers the vectors of a turn of the loop, so that sums can be kept apart.
	part int
}

// eachVector runs body over slices as long as the first: four vectors a turn, and then the rest
// under a mask or, since NEON has none, a number at a time.
func (x isa) eachVector(slices []string, body func(e element)) {
	bases, left := make([]reg.Register, len(slices)), byteLength(slices[0], 2)
	for k, name := range slices {
		bases[k] = base(name)
	}
	turns := func(atLeast, bytes int, turn func()) {
		top, done := newLabel(), newLabel()
		Label(top)
		CMPQ(left, I32(atLeast))
		JLT(LabelRef(done))
		turn()
		for _, b := range bases {
			ADDQ(I32(bytes), b)
		}
		SUBQ(I32(bytes), left)
		JMP(LabelRef(top))
		Label(done)
	}
	whole := func(part int) {
		place := func(slice int) Mem { return Mem{Base: bases[slice], Disp: part * x.bytes} }
		body(element{
			func(slice int) vector { return x.load(place(slice)) }, func(slice int, v vector) { x.move(v, place(slice)) },
			func(v vector) vector { return v }, part,
		})
	}
	turns(4*x.bytes, 4*x.bytes, func() {
		for part := range 4 {
			whole(part)
		}
	})
	turns(x.bytes, x.bytes, func() { whole(0) })
	if x.neon() {
		turns(4, 4, func() { body(x.firstElement(bases)) })
	} else {
		turns(1, x.bytes, func() { body(x.partialElement(bases, left)) })
	}
}

// window is 64 bytes of ones and then 64 of zeros.
var window = sync.OnceValue(func() Mem {
	m := GLOBL("window", RODATA|NOPTR)
	for i := 0; i < 2*lanesBytes; i += 8 {
		DATA(i, U64(uint64(int64(i/lanesBytes-1))))
	}
	return m
})

func (x isa) firstElement(bases []reg.Register) element {
	return element{
		get: func(slice int) vector {
			v := x.vector()
			VMOVSS(Mem{Base: bases[slice]}, v)
			return v
		},
		set:    func(slice int, v vector) { VMOVSS(v, Mem{Base: bases[slice]}) },
		inside: func(v vector) vector { return apply(VANDPS, v, window().Offset(lanesBytes-4)) },
	}
}

func (x isa) partialElement(bases []reg.Register, bytes reg.Register) element {
	start := GP64()
	LEAQ(window().Offset(lanesBytes), start)
	SUBQ(bytes, start)
	mask, k := x.load(Mem{Base: start}), K()
	if x.wide() {
		VPMOVD2M(mask, k)
	}
	return element{
		get: func(slice int) vector {
			v := x.vector()
			if x.wide() {
				VMOVUPS_Z(Mem{Base: bases[slice]}, k, v)
			} else {
				VMASKMOVPS(Mem{Base: bases[slice]}, mask, v)
			}
			return v
		},
		set: func(slice int, v vector) {
			if x.wide() {
				VMOVUPS(v, k, Mem{Base: bases[slice]})
			} else {
				VMASKMOVPS(v, mask, Mem{Base: bases[slice]})
			}
		},
		inside: func(v vector) vector { return apply(VANDPS, v, mask) },
	}
}

// Permutations of four numbers, as VPERMILPS takes them.
const swapPairs, swapInPairs U8 = 0x4e, 0xb1

// summing adds up the vectors that body gives, and returns the total from the kernel.
func (x isa) summing(slices []string, body func(e element) vector) {
	parts := [4]vector{x.zero(), x.zero(), x.zero(), x.zero()}
	x.eachVector(slices, func(e element) { apply(VADDPS, parts[e.part], e.inside(body(e))) })
	v := apply(VADDPS, apply(VADDPS, parts[0], parts[1]), apply(VADDPS, parts[2], parts[3]))
	half, low := YMM(), v.AsX()
	if x.wide() {
		VEXTRACTF32X8(U8(1), v, half)
		VADDPS(half, v.AsY(), v.AsY())
	}
	if !x.neon() {
		VEXTRACTF128(U8(1), v.AsY(), half.AsX())
		VADDPS(half.AsX(), low, low)
	}
	for _, swap := range []U8{swapPairs, swapInPairs} {
		VPERMILPS(swap, low, half.AsX())
		VADDPS(half.AsX(), low, low)
	}
	Store(low, ReturnIndex(0))
}

func (x isa) elementwise() {
	x.kernel("affine", "(dst, x []float32, scale, shift float32)", func() {
		scale, shift := x.floatParam("scale"), x.floatParam("shift")
		x.eachVector([]string{"dst", "x"}, func(e element) { e.set(0, plusProduct(x.load(shift), e.get(1), scale)) })
	})
	x.kernel("addScaled", "(dst, x []float32, scale float32)", func() {
		scale := x.floatParam("scale")
		x.eachVector([]string{"dst", "x"}, func(e element) { e.set(0, plusProduct(e.get(0), e.get(1), scale)) })
	})
	x.kernel("addProduct", "(dst, x, y []float32)", func() {
		x.eachVector([]string{"dst", "x", "y"}, func(e element) { e.set(0, plusProduct(e.get(0), e.get(1), e.get(2))) })
	})
	x.kernel("shiftAbove", "(x []float32, shift, floor float32)", func() {
		shift, floor := x.floatParam("shift"), x.floatParam("floor")
		x.eachVector([]string{"x"}, func(e element) { e.set(0, apply(VMAXPS, apply(VADDPS, e.get(0), shift), floor)) })
	})
	x.kernel("gate", "(x, open []float32) float32", func() {
		zero := x.zero()
		x.summing([]string{"x", "open"}, func(e element) vector {
			const less = U8(1)
			v, open := e.get(0), e.get(1)
			if x.wide() {
				k := K()
				VCMPPS(less, open, zero, k)
				VMOVUPS_Z(v, k, v)
			} else {
				VCMPPS(less, open, zero, open)
				VANDPS(open, v, v)
			}
			e.set(0, v)
			return v
		})
	})
	x.kernel("sum", "(x []float32) float32", func() {
		x.summing([]string{"x"}, func(e element) vector { return e.get(0) })
	})
	x.kernel("dot", "(x, y []float32) float32", func() {
		x.summing([]string{"x", "y"}, func(e element) vector { return apply(VMULPS, e.get(0), e.get(1)) })
	})
	x.kernel("exp", "(dst, x []float32, shift float32) float32", func() {
		shift := x.floatParam("shift")
		x.summing([]string{"dst", "x"}, func(e element) vector {
			v := x.exp(apply(VADDPS, e.get(1), shift))
			e.set(0, v)
			return v
		})
	})
	x.kernel("logistic", "(dst, x []float32)", func() {
		x.eachVector([]string{"dst", "x"}, func(e element) {
			odds := x.exp(e.get(1))
			e.set(0, apply(VDIVPS, odds, apply(VADDPS, x.load(floatConstant(1)), odds)))
		})
	})
	x.kernel("climb", "(weights, velocity, step []float32, momentum, penalty float32)", func() {
		momentum, penalty := x.floatParam("momentum"), x.floatParam("penalty")
		x.eachVector([]string{"weights", "velocity", "step"}, func(e element) {
			w := e.get(0)
			pull := apply(VORPS, apply(VANDPS, x.load(constant(1<<31)), w), penalty)
			v := apply(VSUBPS, plusProduct(apply(VADDPS, e.get(2), floatConstant(1e-15)), e.get(1), momentum), pull)
			e.set(1, v)
			e.set(0, apply(VADDPS, w, v))
		})
	})
	x.adam()
}

// apply replaces v by v op other.
func apply(op func(...Op), v vector, other Op) vector {
	op(other, v, v)
	return v
}

func plusProduct(v, first, second vector) vector {
	VFMADD231PS(first, second, v)
	return v
}

// exp splits v into n ln 2 + r, and scales a Taylor polynomial in r by 2^n.
func (x isa) exp(v vector) vector {
	VMAXPS(floatConstant(-60), v, v)
	VMINPS(floatConstant(60), v, v)
	n, rounded := x.vector(), x.vector()
	VMULPS(floatConstant(math.Log2E), v, n)
	VCVTPS2DQ(n, n)
	VCVTDQ2PS(n, rounded)
	VFNMADD231PS(floatConstant(math.Ln2), rounded, v)
	p := x.load(floatConstant(1.0 / 720))
	for _, coefficient := range []float32{1.0 / 120, 1.0 / 24, 1.0 / 6, 0.5, 1, 1} {
		VFMADD213PS(floatConstant(coefficient), v, p)
	}
	VPSLLD(U8(23), n, n)
	VPADDD(n, p, p)
	return p
}

func (x isa) adam() {
	x.kernel("adam", "(weights, gradient, mean, square []float32, rate, decay1, decay2, epsilon float32)", func() {
		rate, decay1, decay2 := x.floatParam("rate"), x.floatParam("decay1"), x.floatParam("decay2")
		epsilon := x.floatParam("epsilon")
		x.eachVector([]string{"weights", "gradient", "mean", "square"}, func(e element) {
			average := func(slice int, sample, decay vector) vector {
				v := apply(VSUBPS, e.get(slice), sample)
				VFMADD213PS(sample, decay, v)
				e.set(slice, v)
				return v
			}
			g := apply(VADDPS, e.get(1), floatConstant(1e-15))
			mean := average(2, g, decay1)
			root, w := average(3, apply(VMULPS, g, g), decay2), e.get(0)
			VSQRTPS(root, root)
			VFNMADD231PS(apply(VDIVPS, mean, apply(VADDPS, root, epsilon)), rate, w)
			e.set(0, w)
		})
	})
}
