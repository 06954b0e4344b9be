#pragma once

/// Marks what the shared library exports. All else is hidden.
#define NUMAFORK_API [[gnu::visibility("default")]]
