"""The platforms that have CUDA wheels, and the record field that holds each one's architectures."""

LINUX = "linux-x86_64"
AARCH64 = "linux-aarch64"
WINDOWS = "windows-x86_64"

ARCHITECTURE_FIELDS = {
    LINUX: "gpu_architectures",
    AARCH64: "aarch64_gpu_architectures",
    WINDOWS: "windows_gpu_architectures",
}
PLATFORMS = tuple(ARCHITECTURE_FIELDS)
LABELS = {LINUX: "Linux x86_64", AARCH64: "Linux aarch64", WINDOWS: "Windows"}
