#include <numafork/core/module.hpp>

#include <dlfcn.h>
#include <link.h>

namespace numafork::detail {

bool keep_loaded(const void* address) noexcept {
  Dl_info symbol{};
  void* object = nullptr;
  return dladdr1(address, &symbol, &object, RTLD_DL_LINKMAP) != 0 &&
         dlopen(static_cast<link_map*>(object)->l_name, RTLD_LAZY | RTLD_NOLOAD | RTLD_NODELETE) !=
             nullptr;
}

}  // namespace numafork::detail
