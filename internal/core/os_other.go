//go:build !linux

package core

import "time"

func shortSleep(d time.Duration) { time.Sleep(d) }

// hostMemory returns an upper bound on what can be pinned.
func hostMemory() int { return 1 << 40 }
