package corpus

// Retuner is the parameter struct of a stage that can give its corpus at another coupling.
type Retuner interface {
	// Retune sets one parameter of the model. It must not write to memory that copies of the struct share.
	Retune(coupling string, value float64)
}
