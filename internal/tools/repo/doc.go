// Package repo has no code. Its tests hold the rules about the module as a whole.
package repo
