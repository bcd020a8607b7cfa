package repo

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// A driver refuses PTX from a compiler newer than itself.
func TestOurPTXSuitsTheOldestDriver(t *testing.T) {
	checked := 0
	err := filepath.WalkDir("../../..", func(path string, _ os.DirEntry, err error) error {
		if _, noSource := os.Stat(strings.TrimSuffix(path, ".ptx") + ".cu"); err != nil || noSource != nil || filepath.Ext(path) != ".ptx" {
			return err
		}
		text, err := os.ReadFile(path)
		checked++
		if !strings.Contains(string(text), "\n.version 8.4\n") {
			t.Errorf("%s is not from NVRTC 12.4: run scripts/generate.sh", path)
		}
		return err
	})
	if err != nil || checked == 0 {
		t.Errorf("checked %d files: %v", checked, err)
	}
}
