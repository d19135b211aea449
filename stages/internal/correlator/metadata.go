package correlator

// DescribeOutput implements schema.Metadata.
func (Outline) DescribeOutput() string { return "correlators" }

// DimensionsMetadata describes scaling dimensions by the correlators of their first size.
type DimensionsMetadata struct{ Outline }

// DescribeOutput implements schema.Metadata.
func (DimensionsMetadata) DescribeOutput() string { return "dimensions" }

// VectorsTable is the table of dimensions that has the conservation test of each vector operator.
const VectorsTable = "vectors"
