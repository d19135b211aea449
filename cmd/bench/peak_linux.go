package main

import (
	"os"
	"runtime/debug"
	"syscall"
)

func peakMiB(state *os.ProcessState) float64 {
	return float64(state.SysUsage().(*syscall.Rusage).Maxrss) / 1024
}

// forgetPeak resets this process's own peak, which a child's would otherwise start from.
func forgetPeak() {
	debug.FreeOSMemory()
	must(0, os.WriteFile("/proc/self/clear_refs", []byte("5"), 0))
}
