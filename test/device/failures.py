"""Whatever goes wrong in Vulkan gives one error and status 1. The validation layer sees to it that nothing leaks."""

# REQUIRES: vulkan
# RUN: %python %s %root/examples/saxpy.vir %mock-vulkan %t

import os
import subprocess
import sys
from pathlib import Path

kernel, mock, folder = sys.argv[1], sys.argv[2], Path(sys.argv[3])
folder.mkdir(exist_ok=True)
output = folder / "y.bin"
RUN = [kernel, "--backend=vulkan", "--arg=a=2", "--values=x=1", "--values=y=4", f"--out=y={output}"]
HOST_MEMORY, DEVICE_MEMORY, LOST, UNKNOWN = -1, -2, -4, -13


def expect(text, arguments, **environment):
    done = subprocess.run(
        ["vir-run", *arguments], env=os.environ | environment, capture_output=True, text=True, check=False
    )
    assert (done.returncode, done.stdout, done.stderr.count("error: ")) == (1, "", 1), (environment, done)
    assert text in done.stderr, (environment, done.stderr)
    assert not output.exists()


def expect_failure(function, result, text):
    expect(text, RUN, LD_LIBRARY_PATH=mock, MOCK_FAIL=function, MOCK_RESULT=str(result))


(folder / "libvulkan.so.1").write_text("not a library")
for arguments in RUN, ["--list-devices"]:
    expect("there is no Vulkan loader", arguments, LD_LIBRARY_PATH=str(folder))
    expect("there is no driver for Vulkan", arguments, VK_DRIVER_FILES=str(folder / "absent.json"))
expect_failure("vkEnumeratePhysicalDevices", 0, "there is no device with Vulkan 1.1")

for function in "vkQueueSubmit", "vkWaitForFences", "vkGetQueryPoolResults":
    expect_failure(function, LOST, f"{function} failed: the Vulkan device is lost")
for function in "vkAllocateMemory", "vkBindBufferMemory", "vkCreateQueryPool", "vkEndCommandBuffer":
    expect_failure(function, DEVICE_MEMORY, "the Vulkan device is out of memory")
for function in "vkCreateDevice", "vkCreateFence", "vkMapMemory", "vkAllocateCommandBuffers", "vkCreateDescriptorPool":
    expect_failure(function, HOST_MEMORY, "the Vulkan driver is out of memory")
for function in "vkCreateShaderModule", "vkCreateComputePipelines":
    expect_failure(function, UNKNOWN, f"{function} failed: the Vulkan driver gives the error -13")
