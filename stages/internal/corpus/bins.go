package corpus

import (
	"blockspin/artifacts"
	"blockspin/stages/internal/stats"
)

// BinsFile is the name of a file of binned sums.
const BinsFile = "bins.safetensors"

const binsFormat = "bins 1"

// EncodeBins writes bins, with a description of their quantities.
func EncodeBins(bins stats.Bins, about any) ([]byte, error) {
	return artifacts.Tensors{"bins": artifacts.NewTensor(bins.Data, bins.Len(), 1+bins.Quantities)}.Safetensors(binsFormat, about)
}

// ReadBins reads what EncodeBins wrote.
func ReadBins(r artifacts.Reader, digest artifacts.Digest, about any) (bins stats.Bins, err error) {
	content, err := r.Read(digest)
	if err != nil {
		return bins, err
	}
	tensors, err := artifacts.ReadSafetensors(content, binsFormat, about)
	if err != nil {
		return bins, err
	}
	shape := tensors["bins"].Shape
	bins = stats.NewBins(shape[0], shape[1]-1)
	return bins, artifacts.Fill(bins.Data, tensors, "bins")
}
