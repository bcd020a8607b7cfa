//go:build linux || darwin

package timeline

import (
	"errors"
	"fmt"
	"sync"
	"unsafe"

	"github.com/ebitengine/purego"
)

// A header begins each of Vulkan's structures: its type, and an extension.
type header struct {
	kind uint32
	next unsafe.Pointer
}

// A names is a count and an array of C strings.
type names struct {
	count uint32
	list  **byte
}

const (
	version12    = 1<<22 | 2<<12
	nvidiaVendor = 0x10de
	opaqueFD     = 1
	timelineType = 1
)

// vulkan is a device that lasts as long as the process.
type vulkan struct {
	lib, device uintptr
}

// call calls a function that returns a status. Its arguments are integers, or pointers to the heap.
//
//go:uintptrescapes
func (v *vulkan) call(name string, args ...uintptr) error {
	status, err := v.get(name, args...)
	if err == nil && int32(status) < 0 {
		return fmt.Errorf("%s: Vulkan's status %d", name, int32(status))
	}
	return err
}

//go:uintptrescapes
func (v *vulkan) get(name string, args ...uintptr) (uintptr, error) {
	fn, err := purego.Dlsym(v.lib, name)
	if err != nil && v.device != 0 { // An extension's functions come from the device.
		lookUp, _ := purego.Dlsym(v.lib, "vkGetDeviceProcAddr")
		fn, _, _ = purego.SyscallN(lookUp, v.device, uintptr(unsafe.Pointer(cString(name))))
	}
	if fn == 0 {
		return 0, err
	}
	result, _, _ := purego.SyscallN(fn, args...)
	return result, nil
}

func cString(s string) *byte { return &append([]byte(s), 0)[0] }

var open = sync.OnceValues(func() (v *vulkan, err error) {
	v = new(vulkan)
	if v.lib, err = purego.Dlopen("libvulkan.so.1", purego.RTLD_NOW); err != nil {
		return nil, err
	}
	physical, err := v.findGPU()
	if err != nil {
		return nil, err
	}
	type queue struct {
		header
		_, _, count uint32 // after the flags and the family
		priorities  *float32
	}
	features := &struct {
		header
		timelines uint32
	}{header{kind: 1000207000}, 1}
	info := &struct {
		header
		flags, queueCount  uint32
		queues             *queue
		layers, extensions names
		features           uintptr
	}{
		header: header{3, unsafe.Pointer(features)}, queueCount: 1, queues: &queue{header: header{kind: 2}, count: 1, priorities: new(float32)},
		extensions: names{1, new(cString("VK_KHR_external_semaphore_fd"))},
	}
	return v, v.call("vkCreateDevice", physical, uintptr(unsafe.Pointer(info)), 0, uintptr(unsafe.Pointer(&v.device)))
})

// findGPU returns NVIDIA's first.
func (v *vulkan) findGPU() (uintptr, error) {
	type application struct {
		_      header
		_      [3]uintptr // names, and the application's version
		_, api uint32
	}
	info := &struct {
		header
		flags              uint32
		application        *application
		layers, extensions names
	}{header: header{kind: 1}, application: &application{api: version12}}
	var instance uintptr
	var all [16]uintptr
	count := uint32(len(all))
	if err := v.call("vkCreateInstance", uintptr(unsafe.Pointer(info)), 0, uintptr(unsafe.Pointer(&instance))); err != nil {
		return 0, err
	}
	if err := v.call("vkEnumeratePhysicalDevices", instance, uintptr(unsafe.Pointer(&count)), uintptr(unsafe.Pointer(&all))); err != nil {
		return 0, err
	}
	for _, physical := range all[:count] {
		var properties struct {
			api, driver, vendor uint32
			_                   [128]uint64
		}
		if _, err := v.get("vkGetPhysicalDeviceProperties", physical, uintptr(unsafe.Pointer(&properties))); err != nil || properties.vendor == nvidiaVendor {
			return physical, err
		}
	}
	return 0, errors.New("no Vulkan device is NVIDIA's")
}

type semaphore struct {
	*vulkan
	handle uintptr
}

// about is the layout of the structures that name a semaphore and one number.
type about struct {
	header
	semaphore uintptr
	number    uint64
}

func newVulkan() (Timeline, uintptr, error) {
	v, err := open()
	if err != nil {
		return nil, 0, err
	}
	type word struct {
		header
		value uint32
		_     uint64 // a timeline's first value
	}
	export := &word{header: header{kind: 1000077000}, value: opaqueFD}
	kind := &word{header: header{1000207002, unsafe.Pointer(export)}, value: timelineType}
	s := &semaphore{vulkan: v}
	if err := v.call("vkCreateSemaphore", v.device, uintptr(unsafe.Pointer(&word{header: header{9, unsafe.Pointer(kind)}})), 0, uintptr(unsafe.Pointer(&s.handle))); err != nil {
		return nil, 0, err
	}
	var fd int32
	err = v.call("vkGetSemaphoreFdKHR", v.device, uintptr(unsafe.Pointer(&about{header{kind: 1000079001}, s.handle, opaqueFD})), uintptr(unsafe.Pointer(&fd)))
	return s, uintptr(fd), err
}

func (s *semaphore) Signal(value uint64) error {
	return s.call("vkSignalSemaphore", s.device, uintptr(unsafe.Pointer(&about{header{kind: 1000207005}, s.handle, value})))
}

func (s *semaphore) Value() (value uint64, err error) {
	err = s.call("vkGetSemaphoreCounterValue", s.device, s.handle, uintptr(unsafe.Pointer(&value)))
	return value, err
}

func (s *semaphore) Close() error {
	_, err := s.get("vkDestroySemaphore", s.device, s.handle, 0)
	return err
}
