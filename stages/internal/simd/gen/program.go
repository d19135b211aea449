package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// Offsets in simd.Instruction.
const (
	instructionDst     = 4
	instructionCarry   = 8
	instructionA       = 12
	instructionB       = 16
	instructionC       = 20
	instructionData    = 24
	instructionIndices = 48
	instructionBytes   = 72
	// instructionMemory stands for the operand M.
	instructionMemory = -1
)

// operation is one simd.Opcode: the operands that it uses, and its effect on one vector of each.
type operation struct {
	operands []int
	emit     func(m []Mem)
}

// listOperations returns them in the order of simd.Opcode.
func (x isa) listOperations() []operation {
	binary := func(op func(...Op), second int) operation {
		return operation{[]int{instructionDst, instructionA, second}, func(m []Mem) {
			x.move(apply(op, x.load(m[1]), m[2]), m[0])
		}}
	}
	assign := func(to, from int) operation {
		return operation{[]int{to, from}, func(m []Mem) { x.move(x.load(m[1]), m[0]) }}
	}
	return []operation{
		binary(VXORPS, instructionMemory),
		{[]int{instructionDst, instructionA, instructionB, instructionC}, func(m []Mem) {
			v := x.load(m[3])
			x.update(choose, v, x.load(m[1]), m[2])
			x.move(v, m[0])
		}},
		{[]int{instructionDst, instructionCarry, instructionA, instructionB, instructionC}, func(m []Mem) {
			low, high := x.add3(x.load(m[2]), x.load(m[3]), x.load(m[4]))
			x.move(low, m[0])
			x.move(high, m[1])
		}},
		assign(instructionDst, instructionMemory),
		binary(VANDPS, instructionMemory),
		binary(VXORPS, instructionB),
		binary(VANDPS, instructionB),
		{[]int{instructionMemory, instructionA}, func(m []Mem) { x.move(apply(VXORPS, x.load(m[1]), m[0]), m[0]) }},
		assign(instructionMemory, instructionA),
	}
}

func (x isa) execute() {
	x.kernel("execute", "(instructions []Instruction, registers []Register, first, count int)", func() {
		instruction, registers, tileBytes := base("instructions"), base("registers"), pointer("count")
		SHLQ(U8(6), tileBytes)
		loop(Load(Param("instructions").Len(), GP64()), 1, func(reg.Register) {
			opcode, done := GP64(), newLabel()
			MOVL(Mem{Base: instruction}, opcode.As32())
			for code, op := range x.listOperations() {
				next := newLabel()
				CMPQ(opcode, I8(code))
				JNE(LabelRef(next))
				x.executeOperation(op, instruction, registers, tileBytes)
				JMP(LabelRef(done))
				Label(next)
			}
			Label(done)
			ADDQ(I8(instructionBytes), instruction)
		})
	})
}

func (x isa) executeOperation(op operation, instruction, registers, tileBytes reg.Register) {
	var indices reg.Register
	bases := make([]reg.Register, len(op.operands))
	for k, operand := range op.operands {
		address := GP64()
		bases[k] = address
		if operand == instructionMemory {
			MOVQ(Mem{Base: instruction, Disp: instructionData}, address)
			table := GP64()
			MOVQ(Mem{Base: instruction, Disp: instructionIndices}, table)
			indices = pointer("first")
			SHLQ(U8(2), indices)
			ADDQ(table, indices)
			continue
		}
		MOVL(Mem{Base: instruction, Disp: operand}, address.As32())
		SHLQ(U8(registerShift), address)
		ADDQ(registers, address)
	}
	loop(tileBytes, lanesBytes, func(site reg.Register) {
		operands := make([]Mem, len(bases))
		for k, operand := range op.operands {
			operands[k] = at(bases[k], site)
			if operand == instructionMemory {
				operands[k] = at(bases[k], lanesOffset(Mem{Base: indices}))
				ADDQ(I8(4), indices)
			}
		}
		x.eachPart(func(offset int) {
			parts := make([]Mem, len(operands))
			for k, m := range operands {
				parts[k] = m.Offset(offset)
			}
			op.emit(parts)
		})
	})
}
