package gpu

// Ballot returns a mask in which bit i is set if lane i passed true. Every thread of the warp that
// has not returned must make the call, so Ballot(true) is the mask of those threads.
func Ballot(condition bool) uint32 {
	return Asm[uint32]("vote.sync.ballot.b32 $0, $1, "+wholeWarp+";", condition)
}

// WarpAll reports whether no thread of the warp passed false. The rule of [Ballot] holds.
func WarpAll(condition bool) bool {
	return Asm[bool]("vote.sync.all.pred $0, $1, "+wholeWarp+";", condition)
}

// WarpAny reports whether any thread of the warp passed true. The rule of [Ballot] holds.
func WarpAny(condition bool) bool {
	return Asm[bool]("vote.sync.any.pred $0, $1, "+wholeWarp+";", condition)
}

// Match returns a mask of the lanes whose v has the same bits as the caller's. The rule of [Ballot] holds.
func Match[T Real](v T) uint32 {
	switch {
	case sizeOf[T]() == 8:
		return match("b64", reinterpret[uint64](v))
	case isFloat[T]():
		return match("b32", reinterpret[uint32](v))
	}
	return match("b32", uint32(v))
}

func match[W word](typ string, v W) uint32 {
	return Asm[uint32]("match.any.sync."+typ+" $0, $1, "+wholeWarp+";", v)
}
