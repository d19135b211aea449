package main

import (
	"fmt"
	"math"

	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// lanesBytes is the size of simd.Lanes.
const lanesBytes = 64

type vector = reg.VecVirtual

// isa is a family of vector instructions.
type isa struct {
	name  string
	bytes int
}

func (x isa) wide() bool { return x.bytes == 64 }
func (x isa) neon() bool { return x.bytes == 16 }

// kernel declares a function and wraps its body.
func (x isa) kernel(name, signature string, body func()) {
	TEXT(name+x.name, 0, "func"+signature)
	Pragma("noescape")
	body()
	VZEROUPPER()
	RET()
}

func (x isa) vector() vector {
	return map[int]func() vector{64: ZMM, 32: YMM, 16: XMM}[x.bytes]()
}

func (x isa) move(from, to Op) { VMOVUPS(from, to) }

func (x isa) load(from Op) vector {
	v := x.vector()
	x.move(from, v)
	return v
}

// inRegister loads an operand unless it is a register already.
func (x isa) inRegister(a Op) vector {
	if v, ok := a.(vector); ok {
		return v
	}
	return x.load(a)
}

func (x isa) zero() vector {
	v := x.vector()
	VXORPS(v, v, v)
	return v
}

func (x isa) broadcast(from Op) vector {
	v := x.vector()
	VBROADCASTSS(from, v)
	return v
}

// repeat fills a vector with the low 32 bits of a register.
func (x isa) repeat(from reg.Register) vector {
	low, v := XMM(), x.vector()
	VMOVQ(from, low)
	VPBROADCASTD(low, v)
	return v
}

func (x isa) floatParam(name string) vector { return x.broadcast(Load(Param(name), XMM())) }

var constants = map[uint32]Mem{}

// constant is a vector in memory with the given bits in every 32-bit element.
func constant(bits uint32) Mem {
	if _, ok := constants[bits]; !ok {
		constants[bits] = GLOBL(fmt.Sprintf("all%08x", bits), RODATA|NOPTR)
		for i := 0; i < lanesBytes; i += 8 {
			DATA(i, U64(uint64(bits)<<32|uint64(bits)))
		}
	}
	return constants[bits]
}

func floatConstant(f float32) Mem { return constant(math.Float32bits(f)) }

func (x isa) rotateLeft(n uint8, v vector) {
	if x.wide() || x.neon() {
		VPROLQ(U8(n), v, v)
		return
	}
	high := x.vector()
	VPSLLQ(U8(n), v, high)
	VPSRLQ(U8(64-n), v, v)
	VPOR(high, v, v)
}

// test sets the zero flag if no bit of v is set.
func (x isa) test(v vector) {
	if !x.wide() {
		VPTEST(v, v)
		return
	}
	k := K()
	VPTESTMQ(v, v, k)
	KORTESTB(k, k)
}

// eachPart runs body on each vector-wide part of a Lanes, given its byte offset.
func (x isa) eachPart(body func(offset int)) {
	for offset := 0; offset < lanesBytes; offset += x.bytes {
		body(offset)
	}
}

// scratch is n aligned Lanes on the stack.
func scratch(n int) reg.Register {
	p := GP64()
	LEAQ(AllocLocal((n+1)*lanesBytes).Offset(lanesBytes-1), p)
	ANDQ(I8(-lanesBytes), p)
	return p
}

var labels int

func newLabel() string {
	labels++
	return fmt.Sprintf("l%d", labels)
}

// loop runs body for i = 0, step, 2 step, ... below end, which must be positive.
func loop(end Op, step int, body func(i reg.Register)) {
	i, top := GP64(), newLabel()
	XORQ(i, i)
	Label(top)
	body(i)
	ADDQ(I32(step), i)
	CMPQ(i, end)
	JLT(LabelRef(top))
}

func base(slice string) reg.Register { return Load(Param(slice).Base(), GP64()) }

func pointer(name string) reg.Register { return Load(Param(name), GP64()) }

// byteLength is the size of a slice whose elements take 1<<shift bytes.
func byteLength(slice string, shift uint8) reg.Register {
	n := Load(Param(slice).Len(), GP64())
	SHLQ(U8(shift), n)
	return n
}

func at(base, index reg.Register) Mem { return Mem{Base: base, Index: index, Scale: 1} }

// lanesOffset turns the int32 index stored at m into a byte offset in a []Lanes.
func lanesOffset(m Mem) reg.Register {
	r := GP64()
	MOVL(m, r.As32())
	SHLQ(U8(6), r)
	return r
}
