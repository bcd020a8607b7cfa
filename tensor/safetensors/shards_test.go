package safetensors_test

import (
	"bytes"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/cugo/cugo/cuda"
	"github.com/cugo/cugo/half"
	gt "github.com/cugo/cugo/internal/testutil/gputest"
	"github.com/cugo/cugo/internal/testutil/testenv"
	"github.com/cugo/cugo/tensor"
	"github.com/cugo/cugo/tensor/safetensors"
)

const (
	index  = "model.safetensors.index.json"
	second = "model-00002-of-00002.safetensors"
)

// checkpoint returns a copy of testdata/sharded with an edited index.
func checkpoint(t *testing.T, oldAndNew ...string) string {
	dir := filepath.Join(t.TempDir(), "model")
	gt.Do(t, os.CopyFS(dir, os.DirFS("testdata/sharded")))
	testenv.WriteFiles(t, dir, map[string]string{index: strings.NewReplacer(oldAndNew...).Replace(string(written(t, "sharded/"+index)))})
	return dir
}

// isCheckpoint checks that path has what testdata/sharded has, and returns that.
func isCheckpoint(t *testing.T, s *cuda.Stream, path string) []safetensors.Entry {
	f := gt.Own(safetensors.Open(path))(t)
	if got := f.Names(); !slices.Equal(got, []string{"layers.0.bias", "embed.weight", "head.weight"}) || f.Metadata()["format"] != "pt" {
		t.Errorf("%s has %q and %q", path, got, f.Metadata())
	}
	return []safetensors.Entry{
		entry(t, s, f, "embed.weight", safetensors.BFloat16, short[half.BFloat16]),
		entry(t, s, f, "layers.0.bias", safetensors.Float32, twice[float32]),
		entry(t, s, f, "head.weight", safetensors.Float32, twice[float32]),
	}
}

func TestShardsAreWrittenAsPythonWritesThem(t *testing.T) {
	_, s := gt.Open(t)
	entries, dir := isCheckpoint(t, s, "testdata/sharded/"+index), filepath.Join(t.TempDir(), "new")
	gt.Do(t, safetensors.WriteShards(s, dir, 36, entries, safetensors.WithMetadata(map[string]string{"format": "pt"})))
	gt.Refused(t, safetensors.WriteShards(s, dir, 1, entries), fs.ErrExist, "already a checkpoint")
	isCheckpoint(t, s, dir)
	for _, name := range []string{index, second} {
		if got := gt.Get(os.ReadFile(filepath.Join(dir, name)))(t); !bytes.Equal(got, written(t, "sharded/"+name)) {
			t.Errorf("%s is %q", name, got)
		}
	}
}

func TestAFailureRemovesOnlyTheNewShards(t *testing.T) {
	_, s := gt.Open(t)
	x, dir := gt.Own(tensor.Alloc[float32](s, 2))(t), t.TempDir()
	testenv.WriteFiles(t, dir, map[string]string{second: "in the way"})
	gt.Refused(t, safetensors.WriteShards(s, dir, 1, []safetensors.Entry{safetensors.Named("a", x), safetensors.Named("b", x)}), fs.ErrExist, second)
	if left := gt.Get(os.ReadDir(dir))(t); len(left) != 1 || left[0].Name() != second {
		t.Errorf("the folder has %v", left)
	}
}

func TestAnIndexFromWindows(t *testing.T) {
	_, s := gt.Open(t)
	isCheckpoint(t, s, checkpoint(t, "{\n  \"metadata\"", "\ufeff{\r\n  \"metadata\"", "\n", "\r\n"))
}

func TestShardsMayBeLinksIntoACache(t *testing.T) {
	_, s := gt.Open(t)
	dir := checkpoint(t)
	gt.Do(t, os.Rename(filepath.Join(dir, second), filepath.Join(dir, "../blob")), os.Symlink("../blob", filepath.Join(dir, second)))
	isCheckpoint(t, s, dir)
}

func TestBadCheckpoints(t *testing.T) {
	outside := gt.Get(filepath.Abs("testdata/sharded/" + second))(t)
	for _, shard := range []string{"../model/" + second, "a/../../model/" + second, filepath.ToSlash(outside), `..\\` + second, ""} {
		gt.Refused(t, gt.Err(safetensors.Open(checkpoint(t, second, shard))), cuda.ErrInvalid, "head.weight", "not a path within the index's folder")
	}
	cut := checkpoint(t)
	gt.Do(t, os.Truncate(filepath.Join(cut, second), 110))
	for want, dir := range map[string]string{
		second + ": the file is truncated":        cut,
		`"tail.weight" in ` + second + ", which ": checkpoint(t, "head", "tail"),
		`the name "head.weight" twice`:            checkpoint(t, "embed", "head"),
		"it has no weight_map":                    checkpoint(t, "weight_map", "weights"),
		"not a regular file":                      checkpoint(t, second, "."),
	} {
		gt.Refused(t, gt.Err(safetensors.Open(dir)), cuda.ErrInvalid, want)
	}
	gt.Refused(t, gt.Err(safetensors.Open(checkpoint(t, second, "gone"))), fs.ErrNotExist, "a shard of "+index, "gone")
	gt.Refused(t, gt.Err(safetensors.Open(t.TempDir())), fs.ErrNotExist, "has neither")
}

func FuzzIndex(f *testing.F) {
	f.Add(written(f, "sharded/"+index))
	f.Add([]byte(`{"weight_map":{"a":"b/../c","d":"./e"}}`))
	f.Fuzz(func(t *testing.T, text []byte) {
		shards, _ := safetensors.ParseIndex(text)
		for shard := range shards {
			if path := filepath.ToSlash(filepath.Join("models", "mine", shard)); !strings.HasPrefix(path+"/", "models/mine/") {
				t.Fatalf("the shard %q is at %s", shard, path)
			}
		}
	})
}
