condor_gpu_discovery(1)

# NAME

condor_gpu_discovery - list this machine's NVIDIA GPUs

# SYNOPSIS

*condor_gpu_discovery* [_OPTION_]...

# DESCRIPTION

Prints *DetectedGPUs*, a list of ids, as the startd reads it. It asks the
driver's _libnvidia-ml.so.1_; without that library or the driver it prints 0.
Each instance of a GPU in MIG mode counts as a GPU, and is named by its whole
UUID. A GPU that does not answer is left out with a warning.

It has been tested against a stand-in for the library, and not on real hardware.

# OPTIONS

*-properties*
	Also print *DeviceName*, *Capability*, *GlobalMemoryMb*, *ECCEnabled*,
	*DriverVersion*, *MaxSupportedVersion*, *NvidiaDriver*, *DeviceUuid*,
	*DevicePciBusId*, *DeviceFiles* and *LocalCpus*.

*-extra*
	Those, *ClockMhz*, and *CoreCount* or an instance's *ComputeUnits*.

*-dynamic*
	*DieTempC*, *FanSpeedPct*, *PowerUsage_mw*, *EccErrorsSingleBit* and
	*EccErrorsDoubleBit*.

*-nested*, *-not-nested*
	Print properties as an ad named *Common* and one for each GPU, which is the
	default; or as attributes that begin with *CUDA* or the GPU's id.

*-mixed*
	Print nothing as common to all.

*-short-uuid*, *-uuid*, *-by-index*
	Name a GPU as in GPU-1a2b3c4d, which is the default; by its whole UUID; or as
	in CUDA0. Indexes follow the PCI bus, so jobs then need
	*CUDA_DEVICE_ORDER=PCI_BUS_ID* on a machine with GPUs of several kinds.

*-prefix* _NAME_, *-tag* _NAME_
	Print _NAME_ in place of *CUDA*, and of the *GPUs* in *DetectedGPUs*.

*-device* _INDEX_
	Only this GPU, counted from 0. It may be repeated.

*-repeat* [_COUNT_], *-divide* [_COUNT_]
	List each GPU twice, or up to 128 times, so that jobs can share it. *-divide*
	also divides *GlobalMemoryMb*, and keeps the whole as *DeviceMemoryMb*.

*-packed*
	Put the repeats of a GPU side by side.

*-config*
	Print configuration, with *NUM_DETECTED_GPUs*.

*-cron*
	Leave out *DetectedGPUs*.

*-monitor*
	Print each GPU's *UtilizationPct* and *MemoryUsedMb* every second. The startd
	runs this to measure jobs.

*-simulate*:_MODEL_,_COUNT_...
	Make up to 64 GPUs up. The models are a GT 330, a GTX 480, a V100, a TITAN RTX,
	an A100 and two MIG instances of that, numbered from 0.

*-cuda*
	Changes nothing.

*-help*, *-version*
	Print the options, or the version.

# EXIT STATUS

*0*
	The list is printed, if only with no GPU.

*1*
	The library failed, or the command line is wrong.

# EXAMPLES

	condor_gpu_discovery -properties -divide 2

# DIFFERENCES FROM HTCONDOR

It does not load the CUDA library, so a whole GPU has no *ComputeUnits* or
*CoresPerCU*. These are refused: *-cudart*, *-diagnostic*, *-dirty-environment*,
*-hip*, *-nvcuda*, *-opencl*, *-verbose*.

# SEE ALSO

*condor_status*(1)
