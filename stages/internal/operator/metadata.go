package operator

// DescribeOutput implements schema.Metadata.
func (Outline) DescribeOutput() string { return "operators" }
