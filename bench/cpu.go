package main

import (
	"bytes"
	"os"
	"strconv"
)

// currentCPU returns the processor that the caller is on, or -1.
func currentCPU() int {
	const field = 36 // counted from the one after the command's name
	stat, _ := os.ReadFile("/proc/thread-self/stat")
	fields := bytes.Fields(stat[bytes.LastIndexByte(stat, ')')+1:])
	if len(fields) > field {
		if cpu, err := strconv.Atoi(string(fields[field])); err == nil {
			return cpu
		}
	}
	return -1
}
