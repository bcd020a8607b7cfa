// Genptx compiles the repository's .cu files to the .ptx files beside them.
//
// Usage:
//
//	genptx [-arch compute_60] FILE.cu...
//
// A driver refuses PTX from a newer compiler, so this uses the NVRTC of the
// oldest supported driver, from the folder "oldest" in $CUGO_SDK.
package main

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/cugo/cugo/internal/core"
	"github.com/cugo/cugo/internal/ffi"
	"github.com/cugo/cugo/nvrtc"
)

func main() {
	arch := flag.String("arch", "compute_60", "the oldest `architecture` to run on")
	flag.Parse()
	if err := run(*arch, flag.Args()); err != nil {
		fmt.Fprintln(os.Stderr, "genptx:", err)
		os.Exit(1)
	}
}

func run(arch string, files []string) error {
	if err := os.Setenv(ffi.PathVariable, filepath.Join(os.Getenv("CUGO_SDK"), "oldest", "lib")); err != nil {
		return err
	}
	major, minor, err := nvrtc.Version()
	if err != nil {
		return err
	}
	if have := (ffi.Version{Major: major, Minor: minor}); have != core.MinDriver {
		return fmt.Errorf("found NVRTC %s, not %s: run scripts/sdk.sh and set CUGO_SDK", have, core.MinDriver)
	}
	for _, file := range files {
		source, err := os.ReadFile(file)
		if err != nil {
			return err
		}
		p, err := nvrtc.Compile(string(source), arch, nvrtc.WithFileName(filepath.Base(file)), nvrtc.WithCacheDir(""))
		if err != nil {
			return err
		}
		if err := os.WriteFile(strings.TrimSuffix(file, ".cu")+".ptx", p.PTX, 0o644); err != nil {
			return err
		}
	}
	return nil
}
