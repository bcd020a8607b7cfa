// Package soak has only a test, which mixes every kind of work for a long time.
package soak
