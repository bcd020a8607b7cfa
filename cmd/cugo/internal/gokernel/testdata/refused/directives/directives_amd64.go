package directives

//cugo:kernel // want 1: cannot be in a test or in a file with a build constraint … move this one
func onOneSystem(out []int) {}
