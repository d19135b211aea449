package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// These mirror masks.go in package simd, which explains the method.
const (
	tailDigits     = 12
	maxVariants    = 4
	firstTailEntry = 16
	tileSize       = 16
	registerShift  = 10
	registerBytes  = tileSize * lanesBytes
)

// generator holds one vector of each word of the state of a simd.Generator.
type generator struct {
	isa
	state  [4]vector
	offset int
}

// loadGenerator returns the state of the parameter random, from the byte offset on.
func (x isa) loadGenerator(offset int) generator {
	g, random := generator{isa: x, offset: offset}, pointer("random")
	for k := range g.state {
		g.state[k] = x.load(Mem{Base: random, Disp: k*lanesBytes + offset})
	}
	return g
}

func (g generator) save() {
	random := pointer("random")
	for k, s := range g.state {
		g.move(s, Mem{Base: random, Disp: k*lanesBytes + g.offset})
	}
}

// draw is a step of xoshiro256++.
func (g generator) draw() vector {
	s, out, t := g.state, g.vector(), g.vector()
	VPADDQ(s[0], s[3], out)
	g.rotateLeft(23, out)
	VPADDQ(s[0], out, out)
	VPSLLQ(U8(17), s[1], t)
	VXORPS(s[1], s[3], s[3])
	if g.wide() {
		g.update(parity, s[1], s[2], s[0])
		g.update(parity, s[2], s[0], t)
	} else {
		VXORPS(s[0], s[2], s[2])
		VXORPS(s[2], s[1], s[1])
		VXORPS(t, s[2], s[2])
	}
	VXORPS(s[3], s[0], s[0])
	g.rotateLeft(45, s[3])
	return out
}

// loopUntil runs body, which advances cursor, until cursor reaches end. It runs at least once.
func loopUntil(cursor, end reg.Register, body func()) {
	top := newLabel()
	Label(top)
	body()
	CMPQ(cursor, end)
	JLT(LabelRef(top))
}

// endOf is the address after a slice whose elements take 1<<shift bytes.
func endOf(slice string, shift uint8) reg.Register {
	end := byteLength(slice, shift)
	ADDQ(base(slice), end)
	return end
}

func (x isa) drawMasks() {
	const signature = "(variants []Register, offsets []digitOffsets, " +
		"elementCount, variantCount int, random *Generator) bool"
	x.kernel("drawMasks", signature, func() {
		table, anyUndecided := scratch(firstTailEntry+2*tailDigits), x.zero()
		for v := range maxVariants {
			x.eachPart(func(offset int) { x.move(anyUndecided, Mem{Base: table, Disp: v*lanesBytes + offset}) })
		}
		maskBytes, end, step := byteLength("offsets", registerShift), pointer("elementCount"), pointer("variantCount")
		SHLQ(U8(6), end)
		SHLQ(U8(6), step)
		ADDQ(base("variants"), end)
		var generators []generator
		x.eachPart(func(offset int) { generators = append(generators, x.loadGenerator(offset)) })
		first := base("variants")
		loopUntil(first, end, func() {
			for _, g := range generators {
				entries, extra := Mem{Base: table, Disp: g.offset}, at(first, maskBytes).Offset(g.offset)
				undecided := g.drawTail(entries)
				x.move(undecided, extra)
				VORPS(undecided, anyUndecided, anyUndecided)
				g.drawHead(entries, extra.Offset(registerBytes))
			}
			offsets := base("offsets")
			loop(maskBytes, registerBytes, func(mask reg.Register) {
				x.combineDigits(at(first, mask), table, offsets, step)
				ADDQ(I8(tailDigits+2), offsets)
			})
			ADDQ(step, first)
		})
		for _, g := range generators {
			g.save()
		}
		result := GP8()
		x.test(anyUndecided)
		SETNE(result)
		Store(result, ReturnIndex(0))
	})
}

// drawTail fills the table's entries of the tail digits, and returns the lanes that they leave undecided.
func (g generator) drawTail(table Mem) vector {
	undecided := g.load(constant(0xffffffff))
	for pair := range tailDigits / 2 {
		entries := table.Offset((firstTailEntry + 4*pair) * lanesBytes)
		var decided [2]vector
		for k := range decided {
			decided[k] = apply(VANDPS, g.draw(), undecided)
			VXORPS(decided[k], undecided, undecided)
			g.move(decided[k], entries.Offset((2-k)*lanesBytes))
		}
		g.move(apply(VORPS, decided[0], decided[1]), entries.Offset(3*lanesBytes))
	}
	return undecided
}

// drawHead fills the table's entries of the head digits, and stores their random bits in two registers from saved on.
func (g generator) drawHead(table, saved Mem) {
	var differs [2][2]vector
	for k := range differs {
		differs[k][0] = g.draw()
		differs[k][1] = g.combine(VXORPS, differs[k][0], constant(0xffffffff))
		g.move(differs[k][0], saved.Offset(k*registerBytes))
	}
	for v := range maxVariants {
		first, second := differs[0][v&1], differs[1][v>>1]
		for head, lanes := range []vector{g.combine(VANDNPS, first, second), first, g.combine(VORPS, first, second)} {
			g.move(lanes, table.Offset(((head+1)*maxVariants+v)*lanesBytes))
		}
	}
}

// combineDigits stores the variants of one mask. variantBytes is the size of all of them.
func (x isa) combineDigits(dst Mem, table, offsets, variantBytes reg.Register) {
	getEntry := func(index int) Mem {
		entry := GP64()
		MOVWLZX(Mem{Base: offsets, Disp: 2 * index}, entry.As32())
		return at(table, entry)
	}
	var tails []vector
	entry := getEntry(0)
	x.eachPart(func(offset int) { tails = append(tails, x.load(entry.Offset(offset))) })
	for pair := 1; pair < tailDigits/2; pair++ {
		entry = getEntry(pair)
		for k, tail := range tails {
			apply(VORPS, tail, entry.Offset(k*x.bytes))
		}
	}
	cleared, done := getEntry(tailDigits/2), newLabel()
	for v := range maxVariants {
		if v == 1 || v == 2 {
			CMPQ(variantBytes, I32(v*lanesBytes))
			JEQ(LabelRef(done))
		}
		for k, tail := range tails {
			offset := v*lanesBytes + k*x.bytes
			mask := x.combine(VORPS, tail, Mem{Base: table, Disp: 3*maxVariants*lanesBytes + offset})
			x.move(apply(VXORPS, mask, cleared.Offset(offset)), dst.Offset(offset))
		}
	}
	Label(done)
}

// maskUseBytes is the size of simd.maskUse.
const maskUseBytes = 4

// loadMaskUse returns the address of a site's element in the first register of the parameter variants, and its shuffle.
func (x isa) loadMaskUse(schedule reg.Register) (element reg.Register, exchange vector) {
	address, offset := GP64(), GP64()
	MOVWLZX(Mem{Base: schedule}, address.As32())
	ADDQ(base("variants"), address)
	MOVWLZX(Mem{Base: schedule, Disp: 2}, offset.As32())
	return address, x.load(at(pointer("exchanges"), offset))
}

func (x isa) replicate() {
	x.kernel("replicate", "(masks, variants []Register, schedule []maskUse, exchanges *Register)", func() {
		site, schedule, maskBytes := base("masks"), base("schedule"), byteLength("masks", registerShift)
		loopUntil(schedule, endOf("schedule", 2), func() {
			element, exchange := x.loadMaskUse(schedule)
			loop(maskBytes, registerBytes, func(mask reg.Register) {
				x.eachPart(func(offset int) {
					x.move(apply(VPSHUFB, x.load(at(element, mask).Offset(offset)), exchange), at(site, mask).Offset(offset))
				})
			})
			ADDQ(I8(lanesBytes), site)
			ADDQ(I8(maskUseBytes), schedule)
		})
	})
}

func (x isa) transposeBytes() {
	x.kernel("transposeBytes", "(data []Lanes, before, after *Lanes)", func() {
		data, before, after := base("data"), x.load(Mem{Base: pointer("before")}), x.load(Mem{Base: pointer("after")})
		masks := []vector{x.load(constant(0x00aa00aa)), x.load(constant(0x0000cccc)), x.load(constant(0xf0f0f0f0))}
		VPSRLQ(U8(32), masks[2], masks[2])
		loop(byteLength("data", 6), x.bytes, func(i reg.Register) {
			v := apply(VPSHUFB, x.load(at(data, i)), before)
			for level, mask := range masks {
				differences, shifted := x.vector(), x.vector()
				VPSRLQ(U8(7<<level), v, differences)
				x.update((a^b)&c, differences, v, mask)
				VPSLLQ(U8(7<<level), differences, shifted)
				x.update(parity, v, differences, shifted)
			}
			x.move(apply(VPSHUFB, v, after), at(data, i))
		})
	})
}
