// Package unit has a type that package gosample may not import.
package unit

// Weight is a factor.
type Weight float32
