#version 460
// Two selects, and then logic on their conditions that reuses the registers of a mask.
layout(local_size_x = 64) in;
layout(binding = 0) buffer Data { vec2 points[]; };

void main() {
    uint i = gl_GlobalInvocationID.x;
    vec2 point = points[i];
    bvec2 low = lessThan(point, vec2(0.5));
    vec2 moved = mix(point, vec2(1.0), low);
    if (low.x != low.y && point.x != point.y)
        points[i] = moved;
}
