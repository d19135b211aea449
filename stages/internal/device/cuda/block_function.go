package cuda

import (
	"blockspin/stages/internal/device"
	"blockspin/stages/internal/lattice"
)

// The structs of this file mirror those of kernels/operators.cuh.

const (
	// quadSize is the number of floats that a thread loads at once. Lists of operators are padded to a multiple of it.
	quadSize        = 4
	tileOutputCount = 8
)

type blockArguments struct {
	lattice           deviceLattice
	output            devicePointer
	corners, products span
	indexWeights      int32
}

type layerArguments struct {
	rows, weights         devicePointer
	inputs, outputs       span
	quadCount, activation int32
}

type operatorValues struct {
	rows, rowIndices, centers devicePointer
	quadCount                 int32
}

type rowProduct struct {
	factors span
	weight  float32
}

type outputArguments struct {
	lookup                   operatorValues
	rows, values, tables     devicePointer
	operators                span
	lookupCount, sampleCount int32
}

// instruction is a device.Instruction with its data in tables: products of signs, or the weights of a layer.
type instruction struct {
	device.Instruction
	data span
}

// blockFunction evaluates a device.BlockFunction on the card.
type blockFunction struct {
	*device.BlockFunction
	paddedCount                        int
	indexProducts, indexWeights, table span
	instructions                       []instruction
	outputs                            span
	// The buffers hold the row indices of the table, the rows and the operators, for the blocks of one chunk.
	indexBuffer, rowBuffer, valueBuffer devicePointer
}

func compileBlockFunction(function *device.BlockFunction, tables *tableBuilder) *blockFunction {
	f := &blockFunction{BlockFunction: function}
	f.paddedCount = divideRoundingUp(function.CountOperators(), quadSize) * quadSize
	table := make([]float32, f.Table.Rows*f.paddedCount)
	for state := range f.Table.Rows {
		copy(table[state*f.paddedCount:], f.Table.Row(state))
	}
	f.table = tables.add(table...)
	indexSigns := make([]device.SignProduct, len(f.IndexSpins))
	for k, spin := range f.IndexSpins {
		indexSigns[k].Factors = []lattice.Spin{spin}
	}
	f.indexProducts = tables.addSignProducts(indexSigns)
	f.indexWeights = tables.add(f.IndexWeights...)

	// An encoder's layers recur for each symmetry.
	layerWeights := map[*device.Layer]span{}
	for _, source := range f.Instructions {
		if source.Layer == nil {
			f.instructions = append(f.instructions, instruction{source, tables.addSignProducts(source.Signs)})
			continue
		}
		if _, exists := layerWeights[source.Layer]; !exists {
			layerWeights[source.Layer] = tables.add(tileWeights(source.Layer)...)
		}
		f.instructions = append(f.instructions, instruction{source, layerWeights[source.Layer]})
	}
	outputs := make([]span, f.paddedCount)
	for k, terms := range f.Outputs {
		products := make([]rowProduct, len(terms))
		for i, term := range terms {
			products[i] = rowProduct{tables.add(term.Rows...), term.Weight}
		}
		outputs[f.Table.Cols+k] = tables.add(products...)
	}
	f.outputs = tables.add(outputs...)
	return f
}

func (b *tableBuilder) addSignProducts(signs []device.SignProduct) span {
	products := make([]product, len(signs))
	for k, sign := range signs {
		products[k] = product{factors: b.addFactors(sign.Factors), inversion: toMask(sign.IsNegated)}
	}
	return b.add(products...)
}

// tileWeights returns a layer's biases and weights as [tile][1 + input][tileOutputCount].
func tileWeights(layer *device.Layer) []float32 {
	inputCount, outputCount := layer.Weights.Rows, layer.Weights.Cols
	tiles := make([]float32, divideRoundingUp(outputCount, tileOutputCount)*(1+inputCount)*tileOutputCount)
	for output := range outputCount {
		column := tiles[output/tileOutputCount*(1+inputCount)*tileOutputCount+output%tileOutputCount:]
		if layer.Biases != nil {
			column[0] = layer.Biases[output]
		}
		for input := range inputCount {
			column[(1+input)*tileOutputCount] = layer.Weights.Row(input)[output]
		}
	}
	return tiles
}

// countWordsPerSample returns the device memory that one block of one chain needs.
func (f *blockFunction) countWordsPerSample() int {
	if len(f.Outputs) == 0 {
		return 1
	}
	return 1 + f.RowCount + f.paddedCount
}

// allocateBuffers makes room for a chunk of blockCount blocks.
func (f *blockFunction) allocateBuffers(s *stream, blockCount int) {
	sampleCount := blockCount * device.ChainCount
	f.indexBuffer = s.allocateWords(sampleCount * f.countWordsPerSample())
	f.rowBuffer = f.indexBuffer.addWords(sampleCount)
	f.valueBuffer = f.rowBuffer.addWords(sampleCount * f.RowCount)
}

// evaluate queues the evaluation on the blocks at corners, and returns where the operators will be.
func (f *blockFunction) evaluate(s *stream, spins deviceLattice, corners span) operatorValues {
	blockCount, sampleCount := int(corners.count), int(corners.count)*device.ChainCount
	perSample := newGridConfig(warpSize * blockCount)
	lookup := operatorValues{
		rows: spins.tables.addWords(int(f.table.offset)), rowIndices: f.indexBuffer, quadCount: int32(f.paddedCount / quadSize),
	}
	if f.Table.Cols > 0 {
		s.launch("index_blocks", perSample, &blockArguments{spins, f.indexBuffer, corners, f.indexProducts, f.indexWeights.offset})
	}
	if len(f.Outputs) == 0 {
		return lookup
	}
	for _, next := range f.instructions {
		layer := next.Layer
		if layer == nil {
			output := f.rowBuffer.addWords(next.FirstOutput * sampleCount)
			s.launch("expand_blocks", perSample, &blockArguments{lattice: spins, output: output, corners: corners, products: next.data})
			continue
		}
		tileCount := divideRoundingUp(layer.Weights.Cols, tileOutputCount)
		s.launch("apply_layer", newGridConfig(sampleCount/quadSize/wordCount*tileCount), &layerArguments{
			rows:       f.rowBuffer,
			weights:    spins.tables.addWords(int(next.data.offset)),
			inputs:     span{int32(layer.FirstInput), int32(layer.Weights.Rows)},
			outputs:    span{int32(next.FirstOutput), int32(layer.Weights.Cols)},
			quadCount:  int32(sampleCount / quadSize),
			activation: int32(layer.Activation),
		})
	}
	s.launch("combine_rows", perSample, &outputArguments{
		lookup, f.rowBuffer, f.valueBuffer, spins.tables, f.outputs, int32(f.Table.Cols), int32(sampleCount),
	})
	return operatorValues{rows: f.valueBuffer, quadCount: lookup.quadCount}
}
