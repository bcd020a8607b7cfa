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

// A peer is the running C program.
type peer struct {
	cmd *exec.Cmd
	in  io.WriteCloser
	out *bufio.Reader
}

// startPeer builds the C program in dir, against the toolkit, and starts it.
func startPeer(dir string) (*peer, error) {
	source, ptx, exe := filepath.Join(dir, "peer.c"), filepath.Join(dir, "kernels.ptx"), filepath.Join(dir, "peer")
	if err := errors.Join(os.WriteFile(source, peerSource, 0o644), os.WriteFile(ptx, kernelsPTX, 0o644)); err != nil {
		return nil, err
	}
	toolkit := cmp.Or(os.Getenv("CUDA_PATH"), os.Getenv("CUDA_HOME"), "/usr/local/cuda")
	build := exec.Command("cc", "-O2", "-o", exe, source, "-I"+toolkit+"/include", "-L"+toolkit+"/lib64/stubs", "-lcuda")
	if log, err := build.CombinedOutput(); err != nil {
		return nil, fmt.Errorf("the C side needs cc and a CUDA toolkit in CUDA_PATH: %w\n%s", err, log)
	}
	cmd := exec.Command(exe, ptx)
	cmd.Stderr = os.Stderr
	in, errIn := cmd.StdinPipe()
	out, errOut := cmd.StdoutPipe()
	if err := errors.Join(errIn, errOut); err != nil {
		return nil, err
	}
	return &peer{cmd, in, bufio.NewReader(out)}, cmd.Start()
}

func (p *peer) ask(name string, count int) (answer int64, err error) {
	if _, err = fmt.Fprintln(p.in, name, count, currentCPU()); err == nil {
		_, err = fmt.Fscanln(p.out, &answer)
	}
	if err != nil || answer < 0 {
		return 0, errors.Join(fmt.Errorf("the C side did not answer %q", name), err)
	}
	return answer, nil
}

func (p *peer) Close() error { return errors.Join(p.in.Close(), p.cmd.Wait()) }
