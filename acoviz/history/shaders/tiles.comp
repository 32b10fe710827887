#version 460
// Loads go straight to shared memory, and the second descriptor takes the registers of the first.
layout(local_size_x = 64) in;
layout(binding = 0) readonly buffer First { float first[]; };
layout(binding = 1) readonly buffer Second { float second[]; };
layout(binding = 2) writeonly buffer Result { float result[]; };
layout(push_constant) uniform Constants { bool both; };
shared float tile[128];

void main() {
    uint i = gl_LocalInvocationID.x;
    tile[i] = first[i];
    if (both)
        tile[64 + i] = second[i];
    barrier();
    if (gl_WorkGroupID.x == 0)
        result[i] = tile[2 * i];
}
