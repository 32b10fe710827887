#version 460
// The depth also goes to a colour target, so two exports read the same register.
layout(push_constant) uniform Constants { float bias; };
layout(location = 1) out float linear_depth;

void main() {
    float depth = gl_FragCoord.z + bias;
    gl_FragDepth = depth;
    linear_depth = depth;
}
