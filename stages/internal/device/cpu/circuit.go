package cpu

import (
	"slices"

	"blockspin/stages/internal/lattice"
	"blockspin/stages/internal/simd"
)

// wire names a value in a circuit: one bit in each lane at each cell.
type wire int32

// The constant wires, which are also the indices of their registers.
const (
	zeros wire = iota
	ones
)

// Gates with these opcodes define a wire, but are no instructions.
const (
	opConstant simd.Opcode = -1 - iota
	opMask
	// opCarry is the second output of the simd.OpAdd before it.
	opCarry
)

// auxiliary is the operand that stands for an array other than the batch's fields.
var auxiliary = lattice.Spin{Field: -1}

// gate defines one wire. Unused inputs are zeros.
type gate struct {
	opcode  simd.Opcode
	inputs  [3]wire
	operand lattice.Spin
	// draw and probability define an opMask.
	draw        int
	probability simd.Probability
}

// circuit builds the bitwise operations that a move makes at one cell. Equal gates are built once, so loads must
// precede the stores that change their operands.
type circuit struct {
	gates []gate
	wires map[gate]wire
}

func newCircuit() *circuit {
	return &circuit{gates: []gate{{opcode: opConstant}, {opcode: opConstant}}, wires: map[gate]wire{}}
}

func (c *circuit) addGate(g gate) wire {
	if _, ok := c.wires[g]; !ok {
		c.wires[g] = wire(len(c.gates))
		c.gates = append(c.gates, g)
	}
	return c.wires[g]
}

// drawMask returns a wire that is set with the given probability. Masks of different draws are independent. Of the
// masks of one draw, the result may depend in each lane on only one, which the others must not select.
func (c *circuit) drawMask(draw int, probability float64) wire {
	digits := simd.NewProbability(probability)
	switch {
	case probability >= 1:
		return ones
	case digits == 0:
		return zeros
	}
	return c.addGate(gate{opcode: opMask, draw: draw, probability: digits})
}

// loadXor returns the exclusive or of a and some operands.
func (c *circuit) loadXor(a wire, operands ...lattice.Spin) wire {
	return c.loadAll(simd.OpLoadXor, zeros, a, operands)
}

// loadAnd returns the conjunction of a and some operands.
func (c *circuit) loadAnd(a wire, operands ...lattice.Spin) wire {
	return c.loadAll(simd.OpLoadAnd, ones, a, operands)
}

func (c *circuit) loadAll(opcode simd.Opcode, identity, a wire, operands []lattice.Spin) wire {
	for _, operand := range operands {
		if a == identity {
			a = c.addGate(gate{opcode: simd.OpLoad, operand: operand})
		} else {
			a = c.addGate(gate{opcode: opcode, inputs: [3]wire{a}, operand: operand})
		}
	}
	return a
}

// store takes simd.OpStore or simd.OpStoreXor.
func (c *circuit) store(opcode simd.Opcode, operand lattice.Spin, a wire) {
	c.gates = append(c.gates, gate{opcode: opcode, inputs: [3]wire{a}, operand: operand})
}

func (c *circuit) xor(a, b wire) wire {
	if min(a, b) == zeros {
		return max(a, b)
	}
	return c.addGate(gate{opcode: simd.OpXor, inputs: [3]wire{a, b}})
}

func (c *circuit) and(a, b wire) wire {
	switch min(a, b) {
	case zeros:
		return zeros
	case ones:
		return max(a, b)
	}
	return c.addGate(gate{opcode: simd.OpAnd, inputs: [3]wire{a, b}})
}

// choose returns ifSet where condition is set, and ifClear elsewhere.
func (c *circuit) choose(condition, ifSet, ifClear wire) wire {
	switch ifClear {
	case ifSet:
		return ifSet
	case zeros:
		return c.and(condition, ifSet)
	}
	return c.addGate(gate{opcode: simd.OpSelect, inputs: [3]wire{condition, ifSet, ifClear}})
}

// counter adds up wires with carry-save adders. Element k holds up to two wires of weight 2^k.
type counter [][]wire

// increment adds a wire of weight 2^digit.
func (c *circuit) increment(sum *counter, digit int, a wire) {
	if digit == len(*sum) {
		*sum = append(*sum, nil)
	}
	pending := (*sum)[digit]
	if len(pending) < 2 {
		(*sum)[digit] = append(pending, a)
		return
	}
	low := wire(len(c.gates))
	c.gates = append(c.gates, gate{opcode: simd.OpAdd, inputs: [3]wire{pending[0], pending[1], a}}, gate{opcode: opCarry})
	(*sum)[digit] = []wire{low}
	c.increment(sum, digit+1, low+1)
}

// listDigits returns the binary digits of a sum, the lowest first.
func (c *circuit) listDigits(sum counter) (digits []wire) {
	for digit := 0; digit < len(sum); digit++ {
		if len(sum[digit]) == 2 {
			c.increment(&sum, digit, zeros)
		}
		digits = append(digits, sum[digit][0])
	}
	return digits
}

// findLastUses returns, for each wire, the index of the last gate that reads it, or 0 if no store depends on it.
func (c *circuit) findLastUses() []int {
	lastUses := make([]int, len(c.gates))
	for i, g := range slices.Backward(c.gates) {
		if g.opcode == simd.OpStore || g.opcode == simd.OpStoreXor {
			lastUses[i] = i
		} else if g.opcode == simd.OpAdd && lastUses[i]+lastUses[i+1] > 0 {
			// Both outputs need a register.
			lastUses[i], lastUses[i+1] = max(lastUses[i], i+1), max(lastUses[i+1], i+1)
		}
		for _, input := range g.inputs {
			if lastUses[i] > 0 {
				lastUses[input] = max(lastUses[input], i)
			}
		}
	}
	return lastUses
}
