#version 460
// Selects, and then logic on their conditions that reuses the registers of a mask.
layout(local_size_x = 64) in;
layout(binding = 0) buffer Data { vec3 points[]; };

void main() {
    uint i = gl_GlobalInvocationID.x;
    vec3 point = points[i];
    bvec3 low = lessThan(point, vec3(0.5));
    vec3 moved = mix(point, vec3(1.0), low);
    if (low.x != low.z && low.y)
        points[i] = moved;
}
