package libnccl

import "unsafe"

// NewConfig returns what NCCL_CONFIG_INITIALIZER does: a configuration with nothing chosen.
func NewConfig() Config {
	const unset = NCCL_CONFIG_UNDEF_INT
	return Config{
		Size: unsafe.Sizeof(Config{}), Magic: NCCL_API_MAGIC, Version: NCCL_VERSION_CODE,
		Blocking: unset, CgaClusterSize: unset, MinCTAs: unset, MaxCTAs: unset, SplitShare: unset, TrafficClass: unset,
		CollnetEnable: unset, CTAPolicy: unset, ShrinkShare: unset, NvlsCTAs: unset, NChannelsPerNetPeer: unset,
		NvlinkCentricSched: unset, GraphUsageMode: unset, NumRmaCtx: unset,
	}
}
