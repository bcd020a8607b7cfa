package main

import (
	"bufio"
	"cmp"
	_ "embed"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
)

//go:embed peer/peer.c
var peerSource []byte

//go:embed peer/peer.py
var pythonSource string

// A peer is a running program that answers each line with one.
type peer struct {
	cmd *exec.Cmd
	in  io.WriteCloser
	out *bufio.Reader
}

// toolkit returns the folder of the CUDA toolkit.
func toolkit() string {
	return cmp.Or(os.Getenv("CUDA_PATH"), os.Getenv("CUDA_HOME"), "/usr/local/cuda")
}

// startC builds the C program against the toolkit, and starts it.
func startC() (*peer, error) {
	dir, err := os.MkdirTemp("", "cugo-bench")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(dir)
	source, ptx, exe := filepath.Join(dir, "peer.c"), filepath.Join(dir, "kernels.ptx"), filepath.Join(dir, "peer")
	if err := errors.Join(os.WriteFile(source, peerSource, 0o644), os.WriteFile(ptx, kernelsPTX, 0o644)); err != nil {
		return nil, err
	}
	toolkit := toolkit()
	build := exec.Command("cc", "-O2", "-o", exe, source, "-I"+toolkit+"/include", "-L"+toolkit+"/lib64", "-L"+toolkit+"/lib64/stubs",
		"-Wl,-rpath,"+toolkit+"/lib64", "-lcuda", "-lcublas", "-pthread")
	if log, err := build.CombinedOutput(); err != nil {
		return nil, fmt.Errorf("the C side needs cc and a CUDA toolkit in CUDA_PATH: %w\n%s", err, log)
	}
	p, err := start(exec.Command(exe, ptx))
	if err == nil {
		_, err = query[int64](p, "launch", 1, 0) // Once it answers, it is finished with the files.
	}
	return p, err
}

func startPyTorch() (*peer, error) { return start(exec.Command("python3", "-uc", pythonSource)) }

func start(cmd *exec.Cmd) (*peer, error) {
	cmd.Stderr = os.Stderr
	in, errIn := cmd.StdinPipe()
	out, errOut := cmd.StdoutPipe()
	if err := errors.Join(errIn, errOut); err != nil {
		return nil, err
	}
	return &peer{cmd, in, bufio.NewReader(out)}, cmd.Start()
}

func query[T int64 | float64](p *peer, words ...any) (answer T, err error) {
	if _, err = fmt.Fprintln(p.in, words...); err == nil {
		_, err = fmt.Fscanln(p.out, &answer)
	}
	if err != nil {
		return 0, fmt.Errorf("%s did not answer %q: %w", filepath.Base(p.cmd.Path), words[0], err)
	}
	return answer, nil
}
