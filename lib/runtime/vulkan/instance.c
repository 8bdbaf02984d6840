#include "runtime/vulkan/instance.h"

#include <dlfcn.h>

#define NEEDS_DRIVER "\nnote: install the Vulkan driver of your GPU, or lavapipe, which runs on the CPU"

static const struct {
  VkResult result;
  vir_status status;
  const char *text;
} failures[] = {
    {VK_ERROR_OUT_OF_HOST_MEMORY, VIR_ERROR_MEMORY, "the Vulkan driver is out of memory"},
    {VK_ERROR_OUT_OF_DEVICE_MEMORY, VIR_ERROR_MEMORY, "the Vulkan device is out of memory"},
    {VK_ERROR_DEVICE_LOST, VIR_ERROR_TARGET,
     "the Vulkan device is lost\nnote: the driver may have stopped a kernel that ran too long, or the GPU has failed"},
    {VK_ERROR_INCOMPATIBLE_DRIVER, VIR_ERROR_TARGET, "there is no driver for Vulkan 1.1 or later" NEEDS_DRIVER},
    {VK_ERROR_INITIALIZATION_FAILED, VIR_ERROR_TARGET, "the Vulkan driver cannot start, or finds no device"},
    {VK_ERROR_LAYER_NOT_PRESENT, VIR_ERROR_TARGET, "a Vulkan layer that the environment asks for cannot be loaded"},
};

void vir_vk_check(const vir_vk *vk, VkResult result, const char *function) {
  if (result >= VK_SUCCESS)
    return;
  for (size_t i = 0; i < VIR_COUNT(failures); i++)
    if (failures[i].result == result)
      vir_fail(vk->context, failures[i].status, "%s failed: %s", function, failures[i].text);
  vir_fail(vk->context, VIR_ERROR_TARGET, "%s failed: the Vulkan driver gives the error %d", function, result);
}

static PFN_vkVoidFunction need_function(const vir_vk *vk, const char *name) {
  PFN_vkVoidFunction function = vk->find ? vk->find(vk->instance, name) : NULL;
  if (!function)
    vir_fail(vk->context, VIR_ERROR_TARGET, "the Vulkan loader lacks %s\nnote: vir needs Vulkan 1.1 or later", name);
  return function;
}

void vir_vk_open(vir_vk *vk) {
  vk->library = dlopen("libvulkan.so.1", RTLD_NOW | RTLD_LOCAL);
  if (!vk->library)
    vir_fail(vk->context, VIR_ERROR_TARGET, "there is no Vulkan loader: %s\nnote: install the loader and a driver",
             dlerror());
  vk->find = (PFN_vkGetInstanceProcAddr)dlsym(vk->library, "vkGetInstanceProcAddr");
  PFN_vkCreateInstance create = (PFN_vkCreateInstance)need_function(vk, "vkCreateInstance");

  VkApplicationInfo application = {VK_STRUCTURE_TYPE_APPLICATION_INFO, .pEngineName = "vir",
                                   .apiVersion = VK_MAKE_API_VERSION(0, 1, vk->minor, 0)};
  VkInstanceCreateInfo info = {VK_STRUCTURE_TYPE_INSTANCE_CREATE_INFO, .pApplicationInfo = &application};
  VkInstance instance = VK_NULL_HANDLE;
  vir_vk_check(vk, create(&info, NULL, &instance), "vkCreateInstance");
  vk->instance = instance;
#define VIR_VK(name) vk->name = (PFN_vk##name)need_function(vk, "vk" #name);
#include "runtime/vulkan/functions.def"
#undef VIR_VK
}

void vir_vk_close(const vir_vk *vk) {
  if (vk->DestroyInstance)
    vk->DestroyInstance(vk->instance, NULL);
  if (vk->library)
    dlclose(vk->library);
}

static bool find_family(const vir_vk *vk, vir_vk_adapter *adapter) {
  uint32_t count = 0;
  vk->GetPhysicalDeviceQueueFamilyProperties(adapter->handle, &count, NULL);
  VkQueueFamilyProperties *families = VIR_NEW(&vk->context->scratch, VkQueueFamilyProperties, count);
  vk->GetPhysicalDeviceQueueFamilyProperties(adapter->handle, &count, families);
  for (uint32_t i = 0; i < count; i++) {
    if (families[i].queueFlags & VK_QUEUE_COMPUTE_BIT) {
      adapter->family = i;
      adapter->timestamp_bits = families[i].timestampValidBits;
      return true;
    }
  }
  return false;
}

vir_vk_adapters vir_vk_find_adapters(const vir_vk *vk) {
  static const struct {
    VkPhysicalDeviceType type;
    const char *name;
  } kinds[] = {{VK_PHYSICAL_DEVICE_TYPE_DISCRETE_GPU, "discrete GPU"},
               {VK_PHYSICAL_DEVICE_TYPE_INTEGRATED_GPU, "integrated GPU"},
               {VK_PHYSICAL_DEVICE_TYPE_VIRTUAL_GPU, "virtual GPU"},
               {VK_PHYSICAL_DEVICE_TYPE_CPU, "CPU"},
               {VK_PHYSICAL_DEVICE_TYPE_OTHER, "other"}};
  vir_arena *scratch = &vk->context->scratch;
  uint32_t count = 0;
  VIR_VK_CALL(vk, EnumeratePhysicalDevices, vk->instance, &count, NULL);
  VkPhysicalDevice *handles = VIR_NEW(scratch, VkPhysicalDevice, count);
  VIR_VK_CALL(vk, EnumeratePhysicalDevices, vk->instance, &count, handles);

  vir_vk_adapters found = {0};
  for (size_t kind = 0; kind < VIR_COUNT(kinds); kind++) {
    for (uint32_t i = 0; i < count; i++) {
      vir_vk_adapter adapter = {handles[i], .kind = kinds[kind].name};
      vk->GetPhysicalDeviceProperties(handles[i], &adapter.properties);
      if (adapter.properties.deviceType == kinds[kind].type && adapter.properties.apiVersion >= VK_API_VERSION_1_1 &&
          find_family(vk, &adapter))
        VIR_PUSH(scratch, found, adapter);
    }
  }
  if (!found.count)
    vir_fail(vk->context, VIR_ERROR_TARGET, "there is no device with Vulkan 1.1 or later" NEEDS_DRIVER);
  return found;
}
