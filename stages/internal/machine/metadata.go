package machine

// DescribeOutput implements schema.Metadata.
func (Outline) DescribeOutput() string { return "a machine" }
