//! A value that stays serialised until it is first used.

use std::ops::Deref;
use std::sync::{Arc, OnceLock};

use serde::de::DeserializeOwned;
use serde::{Deserialize, Deserializer, Serialize, Serializer, ser};

/// Deserialising one only notes where its bytes are. One made from a value holds that value.
pub struct Lazy<T> {
    bytes: &'static [u8],
    value: OnceLock<Arc<T>>,
}

impl<T: DeserializeOwned> Lazy<T> {
    /// The value, for use while its owner is being changed.
    pub fn to_arc(&self) -> Arc<T> {
        self.force().clone()
    }

    fn force(&self) -> &Arc<T> {
        self.value.get_or_init(|| {
            Arc::new(postcard::from_bytes(self.bytes).expect("these bytes were serialised from a `T`"))
        })
    }
}

impl<T> From<T> for Lazy<T> {
    fn from(value: T) -> Lazy<T> {
        Lazy { bytes: &[], value: Arc::new(value).into() }
    }
}

impl<T: DeserializeOwned> Deref for Lazy<T> {
    type Target = T;

    fn deref(&self) -> &T {
        self.force()
    }
}

impl<T: Serialize + DeserializeOwned> Serialize for Lazy<T> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_bytes(&postcard::to_allocvec::<T>(self).map_err(ser::Error::custom)?)
    }
}

impl<'de: 'static, T> Deserialize<'de> for Lazy<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Lazy<T>, D::Error> {
        Ok(Lazy { bytes: <&[u8]>::deserialize(deserializer)?, value: OnceLock::new() })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_value_that_is_read_is_decoded() {
        let written = ["one", "two"].map(|text| Lazy::from(text.to_owned()));
        let bytes = postcard::to_allocvec(&written).unwrap().leak();
        let [first, second]: [Lazy<String>; 2] = postcard::from_bytes(bytes).unwrap();
        assert_eq!(*second, "two");
        assert!(first.value.get().is_none());
    }
}
