package simd

// Opcode selects what an Instruction computes. The generator knows the values.
type Opcode int32

// A, B, C, Dst and Carry are registers, and M is Data[Indices[site]].
const (
	OpLoadXor  Opcode = iota // Dst = A ^ M
	OpSelect                 // Dst = B where A is set, and C elsewhere
	OpAdd                    // Dst and Carry = the low and the high bit of A + B + C
	OpLoad                   // Dst = M
	OpLoadAnd                // Dst = A & M
	OpXor                    // Dst = A ^ B
	OpAnd                    // Dst = A & B
	OpStoreXor               // M ^= A
	OpStore                  // M = A
)

// AccessesMemory reports whether the operation has the operand M.
func (op Opcode) AccessesMemory() bool {
	return op != OpSelect && op != OpAdd && op != OpXor && op != OpAnd
}

// Instruction is one bitwise operation on all sites of a tile. The generator knows its layout.
type Instruction struct {
	Opcode              Opcode
	Dst, Carry, A, B, C int32
	Data                []Lanes
	Indices             []int32
}

// Program is a list of instructions whose indices have been checked.
type Program struct {
	instructions             []Instruction
	registerCount, siteCount int
}

// NewProgram prepares instructions for sites 0 to siteCount-1. It keeps the slices, whose indices must not change.
func NewProgram(instructions []Instruction, siteCount int) *Program {
	p := &Program{instructions: instructions, siteCount: siteCount}
	_ = instructions[0]
	for _, in := range instructions {
		last := max(uint32(in.Dst), uint32(in.Carry), uint32(in.A), uint32(in.B), uint32(in.C))
		p.registerCount = max(p.registerCount, int(last)+1)
		if in.Opcode.AccessesMemory() {
			checkIndices(in.Indices[:siteCount], len(in.Data))
		}
	}
	return p
}

// Run executes the instructions in order, each for the count sites from first on. count is from 1 to TileSize.
func (p *Program) Run(registers []Register, first, count int) {
	if first < 0 || count < 1 || count > TileSize || first+count > p.siteCount {
		panic("simd: sites out of range")
	}
	active.execute(p.instructions, registers[:p.registerCount], first, count)
}

func executeGo(instructions []Instruction, registers []Register, first, count int) {
	for i := range instructions {
		in := &instructions[i]
		for site := range count {
			dst, carry := &registers[in.Dst][site], &registers[in.Carry][site]
			a, b, c := &registers[in.A][site], &registers[in.B][site], &registers[in.C][site]
			if in.Opcode.AccessesMemory() {
				b = &in.Data[in.Indices[first+site]]
			}
			switch in.Opcode {
			case OpLoad:
				*dst = *b
			case OpStore:
				*b = *a
			case OpStoreXor:
				dst = b
				fallthrough
			case OpLoadXor, OpXor:
				for w := range dst {
					dst[w] = a[w] ^ b[w]
				}
			case OpLoadAnd, OpAnd:
				for w := range dst {
					dst[w] = a[w] & b[w]
				}
			case OpSelect:
				for w := range dst {
					dst[w] = a[w]&b[w] | c[w]&^a[w]
				}
			case OpAdd:
				for w := range dst {
					dst[w], carry[w] = add3(a[w], b[w], c[w])
				}
			}
		}
	}
}
