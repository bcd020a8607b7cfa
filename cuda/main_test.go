package cuda_test

import (
	"testing"

	gt "github.com/cugo/cugo/internal/testutil/gputest"
)

func TestMain(m *testing.M) { gt.Main(m) }
