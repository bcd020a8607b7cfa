// Package sample is the generator's output for every kind of parameter, for tests that run it.
package sample

//go:generate go tool cugo gen -I include -D BIAS=100 -t scale<float,2> -t Triple=scale<double,3> kernels.cu
