package einsum_test

import (
	"testing"

	gt "github.com/cugo/cugo/internal/gputest"
)

func TestMain(m *testing.M) { gt.Main(m) }
