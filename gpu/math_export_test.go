package gpu

// StandIns lets tests replace what the CPU computes for the hardware's approximations.
var StandIns = &standIns
