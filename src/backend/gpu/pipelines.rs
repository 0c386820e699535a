//! Compiles each kernel when it is first needed, and keeps it for as long as the device is open.

use std::cell::RefCell;
use std::collections::{HashMap, HashSet};

use super::kernels::{Access, Variant};
use crate::threads;

/// An app whose model is edited again and again would otherwise keep every variant that it ever used.
const MOST_KEPT: usize = 256;

#[derive(Clone)]
pub struct Pipeline {
    pub pipeline: wgpu::ComputePipeline,
    /// The layout of its group 1.
    pub bindings: wgpu::BindGroupLayout,
}

pub struct Pipelines {
    device: wgpu::Device,
    /// The layout of group 0, which all kernels share.
    pub uniforms: wgpu::BindGroupLayout,
    kept: RefCell<HashMap<Variant, Pipeline>>,
}

impl Pipelines {
    pub fn new(device: &wgpu::Device) -> Self {
        let uniform = |dynamic| (wgpu::BufferBindingType::Uniform, dynamic);
        let uniforms = bind_group_layout(device, [false, false, true, true].map(uniform).into_iter());
        Self { device: device.clone(), uniforms, kept: RefCell::default() }
    }

    /// Compiles those that are new, on all cores where there are threads.
    pub fn compile_all(&self, variants: HashSet<Variant>) {
        let mut kept = self.kept.borrow_mut();
        if kept.len() > MOST_KEPT {
            kept.clear();
        }
        let new: Vec<Variant> = variants.into_iter().filter(|variant| !kept.contains_key(variant)).collect();
        let (device, uniforms) = (&self.device, &self.uniforms);
        let compiled = threads::map(&new, |variant| pipeline(device, uniforms, variant));
        kept.extend(new.into_iter().zip(compiled));
    }

    pub fn get(&self, variant: Variant) -> Pipeline {
        let compile = |variant: &Variant| pipeline(&self.device, &self.uniforms, variant);
        self.kept.borrow_mut().entry(variant).or_insert_with_key(compile).clone()
    }
}

/// Each binding is a type, and whether it has a dynamic offset.
fn bind_group_layout(
    device: &wgpu::Device,
    bindings: impl Iterator<Item = (wgpu::BufferBindingType, bool)>,
) -> wgpu::BindGroupLayout {
    let entry = |((ty, has_dynamic_offset), binding)| wgpu::BindGroupLayoutEntry {
        binding,
        visibility: wgpu::ShaderStages::COMPUTE,
        ty: wgpu::BindingType::Buffer { ty, has_dynamic_offset, min_binding_size: None },
        count: None,
    };
    let entries: Vec<_> = bindings.zip(0..).map(entry).collect();
    device.create_bind_group_layout(&wgpu::BindGroupLayoutDescriptor { label: None, entries: &entries })
}

fn pipeline(device: &wgpu::Device, uniforms: &wgpu::BindGroupLayout, variant: &Variant) -> Pipeline {
    let shader = variant.kernel.shader();
    let storage =
        |access: &Access| (wgpu::BufferBindingType::Storage { read_only: matches!(access, Access::Read(_)) }, false);
    let bindings = bind_group_layout(device, shader.bindings.iter().map(storage));
    let layout = device.create_pipeline_layout(&wgpu::PipelineLayoutDescriptor {
        label: Some(shader.name),
        bind_group_layouts: &[Some(uniforms), Some(&bindings)],
        immediate_size: 0,
    });
    Pipeline { pipeline: compile(device, (shader.name, &variant.source()), Some(&layout)), bindings }
}

pub fn compile(
    device: &wgpu::Device,
    (name, source): (&str, &str),
    layout: Option<&wgpu::PipelineLayout>,
) -> wgpu::ComputePipeline {
    let (label, source) = (Some(name), wgpu::ShaderSource::Wgsl(source.into()));
    let checks = wgpu::ShaderRuntimeChecks {
        // A counter in each loop would keep drivers from unrolling it.
        force_loop_bounding: false,
        // Vulkan keeps accesses within their buffers by itself.
        bounds_checks: device.adapter_info().backend != wgpu::Backend::Vulkan,
        int_div_checks: false,
        ..wgpu::ShaderRuntimeChecks::checked()
    };
    // SAFETY: every loop of these shaders counts up to a size, in steps of 1 or more. Every divisor is a size of 1 or
    // more, and every index into an array that is not in a buffer stays below the size that the array was given.
    let module = unsafe { device.create_shader_module_trusted(wgpu::ShaderModuleDescriptor { label, source }, checks) };
    device.create_compute_pipeline(&wgpu::ComputePipelineDescriptor {
        label,
        layout,
        module: &module,
        entry_point: None,
        // Each kernel writes its workgroup memory before it uses what is there.
        compilation_options: wgpu::PipelineCompilationOptions {
            zero_initialize_workgroup_memory: false,
            ..Default::default()
        },
        cache: None,
    })
}
