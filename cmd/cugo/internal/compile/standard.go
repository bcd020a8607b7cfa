package compile

import (
	"embed"
	"errors"
	"os"
	"path/filepath"
	"strings"
)

//go:embed standard
var standard embed.FS

// writeStandardHeaders writes stand-ins for the C headers that sources for nvcc
// include. NVRTC has their functions built in, but not the files. Headers in
// memory would not do, because those hide every other of their name.
func writeStandardHeaders(dir string) (err error) {
	for name := range strings.FieldsSeq("assert float limits math stdbool stddef stdint stdio stdlib string") {
		text, _ := standard.ReadFile("standard/" + name + ".h") // Some have nothing to add.
		err = errors.Join(err,
			os.WriteFile(filepath.Join(dir, name+".h"), text, 0o644),
			os.WriteFile(filepath.Join(dir, "c"+name), []byte(`#include "`+name+".h\"\n"), 0o644))
	}
	return err
}
