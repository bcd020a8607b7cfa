package safetensors

var ParseIndex = parseIndex

// Known reports whether tensors of a type can be read.
func Known(t Type) bool { return types[t] != nil }
