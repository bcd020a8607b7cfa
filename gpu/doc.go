// Package gpu is what a kernel written in Go calls.
package gpu
