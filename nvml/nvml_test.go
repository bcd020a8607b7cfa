package nvml_test

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/cugo/cugo/cuda"
	"github.com/cugo/cugo/cudatest"
	"github.com/cugo/cugo/internal/ffi"
	"github.com/cugo/cugo/internal/sim/driver"
	gt "github.com/cugo/cugo/internal/testutil/gputest"
	"github.com/cugo/cugo/nvml"
	"github.com/cugo/cugo/sim"
	"github.com/cugo/cugo/sys/libcuda"
	"github.com/cugo/cugo/sys/libnvml"
)

func TestMain(m *testing.M) { gt.Main(m) }

func TestTheReadingsAreThoseOfTheCard(t *testing.T) {
	dev, s := gt.Open(t)
	const size = 256 << 20
	gt.Own(cuda.Alloc[byte](s, size))(t)
	gt.Do(t, s.Synchronize(t.Context()))
	status := gt.Get(nvml.Read(dev))(t)
	t.Logf("%+v", status)
	total := gt.Get(dev.MemoryInfo())(t).Total
	if m := status.Memory; m == nil || m.Used < size || m.Used+m.Free > m.Total || m.Total < total || m.Total > total+total/10 || status.Driver == "" {
		t.Fatalf("the memory is %+v, of which CUDA has %d", m, total)
	}
	if sim.Enabled() {
		if status.Celsius != nil || status.Power != nil || status.Load != nil || len(status.Processes) != 1 || status.Processes[0].PID != os.Getpid() {
			t.Error("a simulated card should have this process, and no sensors")
		}
		return
	}
	if c := status.Celsius; c != nil && (*c < 5 || *c > 110) {
		t.Errorf("it is at %d °C", *c)
	}
	if p := status.Power; p != nil && (p.Watts < 1 || p.Watts > 2*p.Limit || p.Limit > 3000) {
		t.Errorf("the power is %+v", p)
	}
	if c := status.Clocks; c == nil || c.Processors < 100 || c.Processors > c.MaxProcessors || c.Memory > c.MaxMemory {
		t.Errorf("the clocks are %+v", c)
	}
}

// Here CUDA's device 0 is NVML's second card.
func TestTheCardIsFoundByItsUUID(t *testing.T) {
	if !sim.Enabled() {
		t.Skip("needs the simulator's second card")
	}
	devs, streams := cudatest.OpenDevices(t, 2)
	const size = 1 << 30
	gt.Own(cuda.Alloc[byte](streams[1], size))(t)
	first, second := gt.Get(nvml.Read(devs[0]))(t), gt.Get(nvml.Read(devs[1]))(t)
	gt.Replace(t, &ffi.Driver, "cuDeviceGetUuid", func(uuid *libcuda.CUuuid, dev libcuda.CUdevice) error {
		*uuid = driver.UUID(1 - dev)
		return nil
	})
	reordered := gt.Get(nvml.Read(devs[0]))(t)
	if first.Memory.Used >= size || reordered.Memory.Used < size || reordered.UUID != second.UUID || !strings.HasPrefix(second.UUID, "GPU-") {
		t.Errorf("the cards are %+v and %+v, and the first then is %+v", first, second, reordered)
	}
}

func TestAReadingThatIsRefusedIsLeftOutAndAFaultIsAnError(t *testing.T) {
	dev, _ := gt.Open(t)
	status := libnvml.NVML_ERROR_NO_PERMISSION
	gt.Replace(t, &ffi.NVML, "nvmlDeviceGetPowerUsage", func(libnvml.Device, *uint32) error { return status })
	gt.Replace(t, &ffi.NVML, "nvmlDeviceGetComputeRunningProcesses", func(_ libnvml.Device, n *uint32, list *libnvml.ProcessInfo) error {
		const processes = 200
		room := *n
		if *n = processes; room < processes {
			return libnvml.NVML_ERROR_INSUFFICIENT_SIZE
		}
		*list = libnvml.ProcessInfo{Pid: 7, UsedGpuMemory: 1<<64 - 1}
		return nil
	})
	if got := gt.Get(nvml.Read(dev))(t); got.Power != nil || got.Memory == nil || len(got.Processes) != 200 || got.Processes[0] != (nvml.Process{PID: 7, Bytes: -1}) {
		t.Errorf("the status is %+v", got)
	}
	status = libnvml.NVML_ERROR_GPU_IS_LOST
	gt.Refused(t, gt.Err(nvml.Read(dev)), status, "nvmlDeviceGetPowerUsage")
	gt.Refused(t, gt.Err(nvml.Read(nil)), cuda.ErrInvalid)
}

func ExampleThrottle() {
	fmt.Println(nvml.PowerCap | nvml.TooHot | 1<<20)
	fmt.Println(nvml.Throttle(0))
	// Output:
	// power cap, too hot, 0x100000
	// none
}

func ExampleRead() {
	dev, err := cuda.Open(0)
	if err != nil {
		panic(err)
	}
	defer dev.Close()
	status, err := nvml.Read(dev)
	if err != nil {
		panic(err)
	}
	if status.Errors != nil && status.Errors.Uncorrected > 0 {
		fmt.Println("take this card out of service")
	}
	fmt.Println(status.Memory.Used < status.Memory.Total)
	// Output: true
}
