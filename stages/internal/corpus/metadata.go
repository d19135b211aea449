package corpus

// DescribeOutput implements schema.Metadata.
func (Outline) DescribeOutput() string { return "a corpus" }

// ObservablesMetadata describes the observables of a corpus.
type ObservablesMetadata struct{ Outline }

// DescribeOutput implements schema.Metadata.
func (ObservablesMetadata) DescribeOutput() string { return "observables" }
