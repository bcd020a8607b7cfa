// Gensys writes the packages under sys/ from the CUDA headers.
//
// Usage:
//
//	go run ./internal/tools/gensys -sdk PREFIX [-out DIR]
//
// PREFIX is a toolkit or conda environment that holds the headers; it defaults
// to $CUGO_SDK. Each library's annotations are a file in libs/. See
// docs/bindings.md.
package main

import (
	"errors"
	"flag"
	"fmt"
	"os"
	"path/filepath"
)

func main() {
	sdk := flag.String("sdk", os.Getenv("CUGO_SDK"), "`folder` with the CUDA and cuTENSOR headers")
	out := flag.String("out", "sys", "`folder` to write the packages in")
	flag.Parse()
	if err := run(*sdk, *out); err != nil {
		fmt.Fprintln(os.Stderr, "gensys:", err)
		os.Exit(1)
	}
}

func run(sdk, out string) error {
	if sdk == "" {
		return errors.New("name the headers' folder with -sdk or CUGO_SDK; scripts/sdk.sh installs them")
	}
	apis, err := parseAll(sdk)
	if err != nil {
		return err
	}
	for _, a := range apis {
		files, err := a.render()
		if err != nil {
			return fmt.Errorf("%s: %w", a.Package, err)
		}
		if err := replaceGenerated(filepath.Join(out, a.Package), files); err != nil {
			return err
		}
	}
	return nil
}

// parseAll reads every library. A later one may use the types of an earlier one.
func parseAll(sdk string) ([]*api, error) {
	var apis []*api
	known := map[string]*typeDecl{}
	for _, name := range libraries {
		s, err := loadSpec(name)
		if err != nil {
			return nil, err
		}
		a, err := parse(s, sdk, known)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", name, err)
		}
		apis = append(apis, a)
	}
	return apis, nil
}

func replaceGenerated(dir string, files map[string][]byte) error {
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return err
	}
	old, err := filepath.Glob(filepath.Join(dir, "*"+generatedSuffix))
	if err != nil {
		return err
	}
	for _, path := range old {
		if err := os.Remove(path); err != nil {
			return err
		}
	}
	for name, text := range files {
		if err := os.WriteFile(filepath.Join(dir, name), text, 0o644); err != nil {
			return err
		}
	}
	return nil
}
