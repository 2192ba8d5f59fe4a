// The native half of Flood: fires the helper's probe with random samples, as a hostile JVM could.
#include <jni.h>

#include <cstdint>
#include <random>

extern "C" JNIEXPORT void JNICALL Java_Flood_flood(JNIEnv*, jclass, jlong probe_address) {
    const auto probe = reinterpret_cast<void (*)(int, int, int, int, int, const uint64_t*)>(probe_address);
    std::mt19937_64 random(probe_address);
    for (uint64_t sample[32];;) {
        for (uint64_t& word : sample) word = random() >> random() % 8 * 8;
        probe(0, 0, 0, 0, 0, sample);
    }
}
