#pragma once

/// How often the program has called operator new.
long allocation_count();
